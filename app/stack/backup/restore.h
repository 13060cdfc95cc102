/* Turns a backup into a stack's folder. The stack's first start there does the rest. */
#pragma once

#include "stack/backup/manifest.h"

/* `dir` must be empty or missing, and a failure leaves it empty. `manifest` gets the backup's. */
[[nodiscard]] bool restore_folder(task_t *task, const char *backup, const char *dir,
                                  bool resume_pushes, manifest_t *manifest);

/* For `belfry up`, in its folder: fails if a restore there is running, or was cut short. */
[[nodiscard]] bool restore_require_whole(task_t *task);

/* For `belfry up`, after the migrations and before any role: recovers a restored database, once. */
[[nodiscard]] bool restore_finish(task_t *task);
