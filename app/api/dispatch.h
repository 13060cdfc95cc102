/* The way of a request: route, caller, input, handler, reply, log. */
#pragma once

#include "api/route.h"

/* Chooses the routes that this process serves. */
void dispatch_open(pool_kind_t pool);

void dispatch_request(request_t *request);

/* The same for any pool's route, and a caller that the console vouches for as a server key. */
void dispatch_request_as(request_t *request, const viewer_t *server);
