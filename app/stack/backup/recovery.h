/* What a database needs after any restore, before a role uses it: the world has moved on. */
#pragma once

#include "base/task.h"

/*
 * Leaves the ids and log positions of the lost history behind, and takes up unfinished uploads.
 * Unless `resume_pushes`, it holds back the pushes that may have gone out since the backup, and
 * prints what it held. It can be repeated.
 */
[[nodiscard]] bool recovery_run(task_t *task, bool resume_pushes);
