/* Forgets finished pushes, and all else that the push half keeps only for a while. */
#pragma once

#include "base/ids.h"
#include "base/task.h"

/* A duty's step. Each deletes a bounded number of rows. */
bool push_prune(task_t *task, const void *arg, bool *more);

/* One such step for those of these jobs that are finished. It sets `*more` if there were any. */
[[nodiscard]] bool push_prune_early(task_t *task, ids_t jobs, bool *more);
