/* What becomes of media: ready or failed, and in the end deleted, with its files and its charge. */
#pragma once

#include "entity/media.h"
#include "store/chore.h"

/* Queues a change to what a locked user's media adds up to. */
void lifecycle_charge(task_t *task, uint64_t owner, int64_t bytes);

/*
 * Stores a verdict (`id`, `state`, and `reason` or what the result is like), unless the media is
 * gone or has one. Either way, the files that are then of no use are removed.
 */
[[nodiscard]] bool lifecycle_settle(task_t *task, const media_t *verdict);
[[nodiscard]] bool lifecycle_fail(task_t *task, uint64_t id, str_t reason);

/* By its owner or a server. PROBLEM_CONFLICT while an item has it attached. */
[[nodiscard]] bool lifecycle_delete(task_t *task, const viewer_t *viewer, uint64_t id);

/* Deletes media that no item has attached. */
extern const chore_kind_t lifecycle_collect_chore;

/* Fails media that is still processing. */
extern const chore_kind_t lifecycle_deadline_chore;

void lifecycle_start_worker(void);
