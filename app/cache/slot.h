/*
 * A slot of the version table: when the keys that share it were last written. It tells the two
 * newest keys apart by a tag, so a write seldom costs another key a miss, and never the reverse.
 * Any number of processes may use it at once, and die at any point.
 */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

constexpr int SLOT_WAYS = 2;

typedef struct {
    _Atomic uint64_t marks;           /* a bit for each commit in progress that has a key here */
    _Atomic uint64_t earlier;         /* a position for every write that is in no way */
    _Atomic uint64_t ways[SLOT_WAYS]; /* a position, above the tag of the key written at it */
} slot_t;

static inline void raise_to(_Atomic uint64_t *number, uint64_t least)
{
    uint64_t seen = *number;

    while (seen < least && !atomic_compare_exchange_weak(number, &seen, least)) {
    }
}

void slot_note_write(slot_t *slot, uint64_t hash, uint64_t position);

/* At least the position of every write of this key that was noted. */
uint64_t slot_last_write(const slot_t *slot, uint64_t hash);
