/* The line that each request leaves. It names the route and never the URL, which may hold a secret.
 */
#pragma once

#include "api/route.h"

/* The call's route is NULL if none matched. A 5xx also leaves its cause in the error log. */
void access_log_write(const call_t *call, usec_t duration);
