/* Ports that a process holds, mostly the supervisor for its children. */
#pragma once

#include "base/task.h"

typedef struct {
    int *at;
    size_t count;
} sockets_t;

/*
 * Claims `*port` on loopback, or any free one if it is 0, for as long as this process lives. A
 * child can listen there with SO_REUSEADDR, and the kernel gives the port to nobody else while the
 * child restarts.
 */
[[nodiscard]] bool port_reserve(task_t *task, uint16_t *port);

/* Listens on IP:PORT for as long as this process lives, for a child to accept. */
[[nodiscard]] bool port_listen(task_t *task, const char *address, int *fd);
