/* A strict stand-in for the push vendors: one thread, one TLS port on loopback. */
#pragma once

#include "base/task.h"

/* Keeps its keys in `folder`, and serves until SIGINT or SIGTERM. Port 0 takes a free one. */
[[nodiscard]] bool sink_run(task_t *task, const char *folder, uint16_t port, bool quiet);
