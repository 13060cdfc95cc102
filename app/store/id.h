/*
 * Ids, unique across all tables and hosts.
 *
 * A process reserves a block of numbers from a counter in the database, so no clock is involved.
 * The top bits of a block are a hash, so that inserts land in many places of an index and not at
 * its end. Ids say nothing about order, and stay below 2^53.
 */
#pragma once

#include "base/task.h"

/* Reserves `count` consecutive ids. It can be called inside a transaction. */
[[nodiscard]] bool id_reserve(task_t *task, size_t count, uint64_t *first);

[[nodiscard]] static inline bool id_next(task_t *task, uint64_t *id)
{
    return id_reserve(task, 1, id);
}

/* Moves the counter past any ids that a lost history had given out. */
[[nodiscard]] bool id_leap(task_t *task);

/* Moves the counter up to `mark`. If it is there already, this is id_leap(). */
[[nodiscard]] bool id_leap_to(task_t *task, uint64_t mark);
