/* The two protocols of the sink's port. Each takes over a socket after its TLS handshake. */
#pragma once

#include <event2/bufferevent.h>

#include "sink/call.h"

void serve_h2(struct bufferevent *socket);

/* Tells open connections of a changed stream limit. */
void serve_h2_announce_limits(void);

[[nodiscard]] bool serve_h1_start(task_t *task, struct event_base *base);
void serve_h1(struct bufferevent *socket);
