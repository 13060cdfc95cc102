/* What the push half does in each role. */
#pragma once

#include "base/task.h"

/* Sends until the process is told to stop, then finishes what is in flight. */
MUST_CHECK bool push_run_sender(task_t *task);

/* Starts the duties of the worker role. */
void push_start_worker(void);

/* Starts the duties of a push pool process, and ends them after its last request. */
MUST_CHECK bool push_start_pool(task_t *task);
void push_stop_pool(task_t *task);
