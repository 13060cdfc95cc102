/* Small files, whole. */
#pragma once

#include "base/task.h"

/* The contents end in NUL. A file of more than `most` bytes is refused. */
[[nodiscard]] bool file_read(task_t *task, const char *path, size_t most, str_t *contents);

/* Replaces a file in one step that survives a crash. Only its owner can read it. */
[[nodiscard]] bool file_replace(task_t *task, const char *path, str_t contents);
