/* Forgets finished pushes, and all else that the push half keeps only for a while. */
#pragma once

#include "base/task.h"

/* A duty's step. Each deletes a bounded number of rows. */
bool push_prune(task_t *task, const void *arg, bool *more);
