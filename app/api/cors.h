/* Cross-origin requests from browsers, for the origins that the settings name. */
#pragma once

#include "http/request.h"

/* Adds the headers, if the origin is allowed. True if the request was a preflight, now answered. */
bool cors_apply(request_t *request);
