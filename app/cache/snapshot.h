/*
 * The hot set: a copy of some cache records that answers when nothing can confirm them. It is a
 * file that the host's processes share, and each keeps it in memory.
 *
 * It is out of date by design, but it must never show what was taken away since. So whatever hides
 * an entity first puts its id into a second file, of tombstones, and no record with that id is
 * used.
 */
#pragma once

#include "base/ids.h"
#include "base/task.h"
#include "cache/record.h"

/*
 * Whether this process should make the next one. If so, it must call snapshot_end_turn(). A folder
 * that cannot be used becomes the task's problem.
 */
bool snapshot_take_turn(task_t *task);
void snapshot_end_turn(void);

/* In a turn, adds to the next snapshot. False if that has the key already. */
bool snapshot_add(const record_t *record, uint64_t layout);

/* Replaces the host's snapshot. `began` is a time from before any record in it was read. */
[[nodiscard]] bool snapshot_store(task_t *task, usec_t began);

/* Reads the files if they have changed. False if there is no snapshot that is young enough. */
bool snapshot_refresh(task_t *task);

/* Fills in `record` with a copy from the snapshot as it was last read. */
bool snapshot_get(arena_t *arena, record_t *record, uint64_t layout);

/* Returns once the tombstones are on disk or, failing that, the snapshot is gone. */
void snapshot_bury(task_t *task, ids_t ids);
