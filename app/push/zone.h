/*
 * Time zones, from the system's tzdata. This is the only module that knows GLib.
 *
 * A wall time is a clock's reading, counted as if that clock were in UTC.
 */
#pragma once

#include "base/clock.h"

/* No clock on Earth is further ahead of UTC, or behind it. */
constexpr usec_t ZONE_MOST_AHEAD = 14 * HOUR;
constexpr usec_t ZONE_MOST_BEHIND = 12 * HOUR;

/* It lives as long as the process, and is safe from any thread. Null stands for UTC. */
typedef struct zone zone_t;

/* Takes `Asia/Shanghai`, `+08:00` or `GMT+08:00`. Null if there is no such zone. */
const zone_t *zone_find(str_t name);

/* For field_t's `check`. */
const char *zone_check(str_t name);

usec_t zone_wall_time(const zone_t *zone, usec_t instant);

/* A wall time that a clock change skips gives the change; one that comes twice, its first. */
usec_t zone_instant(const zone_t *zone, usec_t wall);
