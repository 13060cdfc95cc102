/* Takes due slices from one lane of the queue, fairly among jobs. */
#pragma once

#include <pthread.h>

#include "push/sender/batch.h"

constexpr int CLAIM_ROUND = 16;
constexpr int CLAIM_SIGHTINGS = 64;

typedef struct {
    uint64_t job;
    usec_t at; /* on the steady clock */
} sighting_t;

typedef struct {
    lane_kind_t lane;
    pthread_mutex_t lock; /* one claim at a time, so that feeders do not race for the same rows */

    /* Jobs that filled a batch in this round. They wait until all the others have had a turn. */
    uint64_t served[CLAIM_ROUND];
    size_t served_count;

    /* When a range of each of the latest jobs was first claimed here. */
    sighting_t sightings[CLAIM_SIGHTINGS];
    size_t sighted;
} claimer_t;

/*
 * Leases about one slice's worth of work to the batch, which may be left with no pieces. Slices
 * that wait for a provider with a bit in `blocked` are left alone until they expire. `*more` says
 * whether the queue may well hold more.
 */
[[nodiscard]] bool claim_batch(claimer_t *claimer, uint64_t blocked, batch_t *batch, bool *more);
