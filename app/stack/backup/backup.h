/* A backup of a private stack, running or not: its database, its media and its secrets. */
#pragma once

#include "base/task.h"

/*
 * Makes the folder `target`, which gets that name only when it is whole. The settings of the stack
 * in `dir` must be loaded. `bytes` gets the backup's size.
 */
[[nodiscard]] bool backup_take(task_t *task, const char *dir, const char *target, uint64_t *bytes);
