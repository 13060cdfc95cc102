/*
 * A batch: the slices that a sender claimed together, and their devices.
 *
 * A feeder builds it alone. After that two threads share it: the lane's loop, which decides open
 * deliveries, and its recorder, which reads decided ones and in the end frees the batch.
 */
#pragma once

#include <stdatomic.h>

#include "push/job/slice.h"
#include "push/provider/provider.h"
#include "push/zone.h"

/* A time zone, with what this batch has worked out about it. */
typedef struct {
    const zone_t *zone;
    usec_t wall_now;
    usec_t asked_wall; /* the last wall time that was turned into an instant, and that instant */
    usec_t asked_instant;
} local_clock_t;

typedef enum {
    PHASE_OPEN,      /* it is to be sent, or is on its way */
    PHASE_DECIDED,   /* its note says what became of it, for good or for now */
    PHASE_RECORDING, /* in a transaction that is not known to have committed */
    PHASE_RECORDED,
} phase_t;

/* One push to one device. A listed user or device that matched nothing has one too. */
typedef struct {
    uint64_t owner;
    uint64_t device; /* see roster_hash() */
    str_t token;
    str_t locale;
    const provider_t *provider;
    local_clock_t *clock;
    local_clock_t *owner_clock; /* that of the owner's latest bound device */
    usec_t expires_at;

    /* While it is open, `reason`, `status`, `detail` and these two times belong to the loop. */
    note_t note;
    usec_t not_before; /* of one that stays pending */
    usec_t dead_since;

    _Atomic uint8_t phase;
} delivery_t;

typedef struct batch batch_t;

/* A slice under this sender's lease. */
typedef struct {
    slice_t slice;
    batch_t *batch;
    const job_t *job;
    const category_t *category;
    const message_t *message; /* Null if it cannot be read */
    delivery_t *deliveries;   /* in the order of their owners */
    size_t count;
    db_route_t scan_route; /* for the range, if it has one */

    _Atomic control_t control;
    atomic_bool closed; /* its row is gone, or another sender's */
} piece_t;

struct batch {
    task_t task;        /* its arena holds everything here */
    arena_t loop_arena; /* the vendors' words */
    uint64_t lease;
    _Atomic usec_t lease_until; /* on the steady clock */
    usec_t claimed_at;
    piece_t *pieces;
    size_t count;

    atomic_size_t undecided; /* the loop lets go of the batch by bringing this to 0 */

    /* The recorder's own. */
    batch_t *next;
    size_t size;        /* deliveries */
    size_t unrecorded;  /* of those */
    usec_t recorded_at; /* on the steady clock */
    bool in_doubt;      /* the last attempt to record it failed, and may yet have committed */
};

batch_t *batch_new(void);
void batch_free(batch_t *batch);

/* The jobs of the pieces that are not closed. */
ids_t batch_jobs(arena_t *arena, const batch_t *batch);

static inline phase_t delivery_phase(const delivery_t *delivery)
{
    return atomic_load_explicit(&delivery->phase, memory_order_acquire);
}

static inline void delivery_set_phase(delivery_t *delivery, phase_t phase)
{
    atomic_store_explicit(&delivery->phase, phase, memory_order_release);
}

static inline void delivery_decide(delivery_t *delivery, reason_t reason)
{
    delivery->note.reason = reason;
    delivery_set_phase(delivery, PHASE_DECIDED);
}

/* The place after the last delivery that has the same owner as the one at `first`. */
size_t piece_owner_end(const piece_t *piece, size_t first);

usec_t local_clock_instant(local_clock_t *clock, usec_t wall);
