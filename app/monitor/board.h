/*
 * How a host's processes share periodic work without a leader or a lock, so that it goes on
 * whichever of them dies or freezes, and at whatever instruction. All of this is for shared memory.
 */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

/* When some work is next due, on the steady clock. Zero is at once. */
typedef _Atomic usec_t turn_t;

/* True for exactly one caller once the work is due. The next turn comes after `pause`. */
bool turn_take(turn_t *turn, usec_t pause);

/* Keeps others from taking a turn for `pause` from now. */
static inline void turn_put_off(turn_t *turn, usec_t pause)
{
    *turn = clock_steady() + pause;
}

constexpr int BOARD_COPIES = 4;

/* Heads BOARD_COPIES copies of a struct, of which readers get the last that was posted whole. */
typedef struct {
    _Atomic uint64_t begun;
    _Atomic uint64_t posted;
    _Atomic uint64_t checksums[BOARD_COPIES];
} board_t;

void board_post(board_t *board, void *copies, const void *value, size_t size);

/* Gives zeros before the first post. */
void board_read(const board_t *board, const void *copies, void *value, size_t size);
