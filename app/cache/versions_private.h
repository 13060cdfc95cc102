/* The layout of the version table, which writers and the follower share. */
#pragma once

#include <pthread.h>

#include "cache/slot.h"
#include "cache/versions.h"

constexpr int VERSION_SLOTS = 1 << 19;
constexpr int VERSION_SEATS =
    64; /* commits in progress on the host; one bit each in a slot's marks */

/* The lock is robust, so the next to take it learns that its holder died. It guards the rest. */
typedef struct {
    pthread_mutex_t lock;
    atomic_bool has_marks; /* still true once the lock is free: its writer left them unsettled */
    uint32_t writer;
} seat_t;

/* The positions only rise, so any process may die or stall at any point. */
typedef struct {
    _Atomic uint64_t position; /* the database has reached it */
    _Atomic uint64_t floor;    /* writes up to here may be missing from the slots */
    _Atomic uint64_t followed; /* every write up to here is in the slots, or under the floor */
    _Atomic uint64_t
        checked_at; /* steady time from which `followed` was read; 0 before the first */
    _Atomic uint64_t tried_at;
    uint64_t origin; /* log rows that carry it were settled by their own writer */
    _Atomic uint64_t heads[EVENT_WRITERS];
    seat_t seats[VERSION_SEATS];
    alignas(64) slot_t slots[VERSION_SLOTS];
} version_table_t;

extern version_table_t *version_table;

static inline slot_t *slot_of(uint64_t hash)
{
    return &version_table->slots[hash % VERSION_SLOTS];
}

/*
 * For when a restore or a fail-over has lost commits up to `known`. No record is believed any more,
 * and the table's position goes so far ahead that the follower must move the log past it.
 */
void versions_disown(uint64_t known);

/* Never waits. */
bool seat_try_lock(seat_t *seat);

/* The seat's bit in a slot's marks. Clear it only after the slot has the write's position. */
static inline uint64_t seat_mark(const seat_t *seat)
{
    return (uint64_t)1 << (seat - version_table->seats);
}
