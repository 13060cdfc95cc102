/* What monitoring does in each role. */
#pragma once

#include "base/task.h"

/* Every role calls this once its log has started, and monitor_stop() at a clean end. */
[[nodiscard]] bool monitor_start(task_t *task, const char *role);
void monitor_stop(void);
