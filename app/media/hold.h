/* While a backup copies this host's media folder, files that lose their row stay in it. */
#pragma once

#include "base/task.h"

/* The hold lasts until the task is reset, or its process dies. */
[[nodiscard]] bool hold_begin(task_t *task);

/* Ask after reading the row: a backup that begins later cannot need the file. */
bool hold_is_on(void);
