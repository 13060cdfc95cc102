/* Ports and local sockets, as the supervisor holds them or sees them from outside. */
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
MUST_CHECK bool port_reserve(task_t *task, uint16_t *port);

/* Whether it is IP:PORT, with an IPv6 address in brackets. */
bool port_is_address(const char *text);

/* Listens there for as long as this process lives, for a child to accept. */
MUST_CHECK bool port_listen(task_t *task, const char *address, int *fd);

bool port_accepts(uint16_t port);
bool port_socket_accepts(const char *path);
