/*
 * How fresh a replica is, without comparing any two clocks.
 *
 * The primary has a counter, the heartbeat. If it stood at B when we asked at time T, any higher
 * beat was committed after T. So a replica that shows one has all that was committed before T.
 */
#pragma once

#include "base/clock.h"

/* Enough for every probe within the longest `max_lag`. */
constexpr int LAG_SAMPLES = 256;

typedef struct {
    uint64_t beat;
    usec_t asked_at;
} lag_sample_t;

/* Times are on the steady clock. It starts out zeroed. */
typedef struct {
    usec_t fresh_as_of; /* the replica has all that was committed before this; 0 if unknown */
    uint64_t replica_beat;
    lag_sample_t waiting[LAG_SAMPLES]; /* those that the replica has not passed, oldest first */
    size_t count;
} lag_t;

void lag_note_primary(lag_t *lag, lag_sample_t sample);
void lag_note_replica(lag_t *lag, uint64_t beat);

/* How long the replica has at least been without something that the primary has. */
usec_t lag_known(const lag_t *lag, usec_t now);
