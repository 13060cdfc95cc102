/* Picks log lines. */
#pragma once

#include "base/clock.h"

/* What is empty picks every line. */
typedef struct {
    str_t user;
    str_t request;
    str_t host;
    str_t route; /* a pattern such as /v1/items/{id}, or a path that matches one */
    str_t method;
    str_t status; /* three digits, where `x` stands for any */
    usec_t since;
    usec_t until;
} log_filter_t;

bool log_filter_is_status(str_t text);

bool log_filter_picks(const log_filter_t *filter, str_t line);
