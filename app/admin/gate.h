/* The way of a call from the console's pages: route, session, role, audit log, handler. */
#pragma once

#include "http/request.h"

/* Answers a request under CONSOLE_API. */
void gate_request(request_t *request);
