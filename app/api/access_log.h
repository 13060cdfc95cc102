/* What each request leaves behind: its line, and its share of the metrics. */
#pragma once

#include "api/route.h"

/* The call's route is null if none matched. A 5xx also leaves its cause in the error log. */
void access_log_write(const call_t *call, usec_t duration);
