/* Dates and times as people, spreadsheets and databases spell them. */
#pragma once

#include "base/clock.h"

/* How to read 01/02/2030. */
typedef enum {
    DATES_UNSAID,
    DATES_DAY_FIRST,
    DATES_MONTH_FIRST,
} date_order_t;

/* A time without a zone is in UTC. Returns null, or why `text` cannot be read. */
const char *date_read(const char *text, date_order_t order, usec_t *time);
