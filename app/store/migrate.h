/* Brings the database up to the migrations in sql/, which the binary carries. */
#pragma once

#include "base/task.h"

/*
 * Safe to run twice, from two hosts at once, and after a crash in the middle. `applied` gets the
 * number of files that had work left.
 */
[[nodiscard]] bool migrate_run(task_t *task, size_t *applied);

/* The version of the last migration that this release has. */
uint64_t migrate_latest(void);

/*
 * PROBLEM_CONFLICT if the database lacks part of a migration of this release. A newer one passes:
 * migrations only add, so that the release before can run while it is being replaced.
 */
[[nodiscard]] bool migrate_require_done(task_t *task);
