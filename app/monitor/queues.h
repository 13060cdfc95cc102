/* How much work waits in the database's queues, and for how long. */
#pragma once

#include "base/task.h"

/* Sets the gauges of every queue. They keep their last values while MySQL is down. */
[[nodiscard]] bool queues_measure(task_t *task);
