/*
 * Threads that take turns at one source of work.
 *
 * If all of a pool's threads waited for requests, each request would wake another, and switching
 * between them would cost more than a cached read does. So only a few run at a time. One that is
 * about to wait for something else hands its turn on, and a standby takes over from one that is
 * stuck.
 */
#pragma once

#include "base/core.h"

/* A process has one crew. `turns` is how many of its threads run at once. */
void crew_open(size_t turns);

/* Returns when it is this thread's turn to look for work. Call crew_found_work() after looking. */
void crew_wait_turn(void);
void crew_found_work(void);

/* Call before anything that may wait. It does nothing in a thread that has no turn. */
void crew_step_aside(void);
