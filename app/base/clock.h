/* Time. Every instant and duration, in memory and in the database, is in microseconds. */
#pragma once

#include <time.h>

#include "base/buf.h"

typedef int64_t usec_t;

constexpr usec_t MILLISECOND = 1000;
constexpr usec_t SECOND = 1000 * MILLISECOND;
constexpr usec_t MINUTE = 60 * SECOND;
constexpr usec_t HOUR = 60 * MINUTE;
constexpr usec_t DAY = 24 * HOUR;

/* No time that is read may reach it. */
constexpr usec_t YEAR_10000 = 253402300800 * SECOND;

/* Since 1970 in UTC. It can step back: use it for stored times only. */
usec_t clock_now(void);

/* Never steps back, and is the same for all processes of a host: use it for deadlines. */
usec_t clock_steady(void);

struct timespec clock_timespec(usec_t time);

void clock_sleep(usec_t duration);

/* Writes RFC 3339 in UTC with milliseconds. */
void clock_format(buf_t *out, usec_t time);

/* Reads RFC 3339 with any offset, from 1970 to 9999. */
bool clock_parse(str_t text, usec_t *time);
