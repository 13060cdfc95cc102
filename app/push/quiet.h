/* Quiet hours: a daily span of a wall clock, spelled `22:00-08:00`, or `none`. */
#pragma once

#include "base/clock.h"

/* Since midnight. The span may cross it. A zeroed span is empty. */
typedef struct {
    usec_t from;
    usec_t until;
} quiet_t;

[[nodiscard]] bool quiet_parse(str_t text, quiet_t *quiet);

/* For field_t's `check`. */
const char *quiet_check(str_t text);

/* The first reading of the wall clock, from `wall` on, that is outside the span. */
usec_t quiet_end(quiet_t quiet, usec_t wall);
