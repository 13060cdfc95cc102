/* Receives other hosts' log lines and stores them as a host stores its own. */
#pragma once

#include "base/task.h"

/* Runs until SIGINT or SIGTERM. `address` is as for listen_on(). */
[[nodiscard]] bool log_collect(task_t *task, const char *address, const char *folder,
                               int64_t budget);
