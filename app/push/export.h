/* What the push half holds about one user. */
#pragma once

#include "base/task.h"

/* Adds `devices`, `push_preferences` and `topics` to an open JSON object. */
[[nodiscard]] bool push_export_user(task_t *task, uint64_t user, buf_t *out);
