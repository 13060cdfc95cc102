/* Listening sockets. */
#pragma once

#include "base/task.h"

/*
 * Listens on a Unix socket (a path with a `/`, open to its owner and group) or on IP:PORT. The
 * socket does not block. Returns -1 on failure.
 */
int listen_on(task_t *task, const char *address);
