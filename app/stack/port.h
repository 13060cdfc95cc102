/* Loopback ports and local sockets, as the supervisor sees them from outside. */
#pragma once

#include "base/task.h"

/*
 * Claims `*port`, or any free one if it is 0, for as long as this process lives. A child can listen
 * there with SO_REUSEADDR, and the kernel gives the port to nobody else while the child restarts.
 */
MUST_CHECK bool port_reserve(task_t *task, uint16_t *port);

bool port_accepts(uint16_t port);
bool port_socket_accepts(const char *path);
