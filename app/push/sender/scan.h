/* Reads device rows straight into deliveries. A broadcast spends most of its database time here. */
#pragma once

#include "push/lookup.h"
#include "push/sender/batch.h"

constexpr usec_t NO_STRAYS = INT64_MAX;

/* Which of the optional columns are wanted. */
typedef struct {
    bool locale;
    bool clocks;
    usec_t newcomers_since; /* or NO_STRAYS */
} scan_needs_t;

typedef struct {
    batch_t *batch;
    lookup_t clocks; /* by the zone's name */
} scanner_t;

typedef struct {
    delivery_t *at;
    size_t count;
    sql_t newcomers; /* the ids of those that got their owner after `newcomers_since` */
} deliveries_t;

local_clock_t *scan_clock(scanner_t *scanner, str_t zone);

/*
 * The devices of `range` that match `filter`, in the order of their owners. Those that cannot be
 * reached are already decided. `expected` is a guess at their number.
 */
[[nodiscard]] bool scan_devices(scanner_t *scanner, const audience_range_t *range,
                                const sql_t *filter, scan_needs_t needs, size_t expected,
                                deliveries_t *found);
