/*
 * The host's watch. Every process stands it: whichever comes first takes the next measurement or
 * delivers the next message. So it needs no particular role, no MySQL, and tells each thing once.
 */
#pragma once

#include "monitor/alerts.h"

/* Starts this process's duties. */
[[nodiscard]] bool watch_start(task_t *task);

/* A copy of the host's alerts. */
alerts_t *watch_alerts(arena_t *arena);
