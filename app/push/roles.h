/* What the push half does in each role. */
#pragma once

#include "base/task.h"

/* Sends until the process is told to stop, then finishes what is in flight. */
[[nodiscard]] bool push_run_sender(task_t *task);

/* Starts the duties of the worker role. */
void push_start_worker(void);
