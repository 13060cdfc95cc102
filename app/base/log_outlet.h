/*
 * One destination of log lines, with a bounded queue and a thread of its own, so that a blocked one
 * costs no other a line. What it has queued it keeps trying to write, and so lines are lost only
 * where they are counted. This is the only module that knows log4c.
 */
#pragma once

#include "base/clock.h"

/* Writes some of the whole lines given, and returns their size. With 0, errno says why. */
typedef size_t log_write_t(void *target, str_t lines);

typedef struct log_outlet log_outlet_t;

/* Called from the outlet's thread when writes begin to fail. */
typedef void log_complain_t(const char *name, int error);

/* From the main thread. `name` is borrowed. */
log_outlet_t *log_outlet_open(const char *name, log_write_t *write, void *target,
                              log_complain_t *complain);

/* Queues the lines that fit while at most `room` bytes wait. Returns how many did not. */
uint64_t log_outlet_put(log_outlet_t *outlet, str_t lines, size_t room);

/*
 * Gives it until `deadline`, a time of day, to write what waits, and sets `*lost` to the lines that
 * remain. False if its thread is stuck, and so still uses the target.
 */
bool log_outlet_close(log_outlet_t *outlet, usec_t deadline, uint64_t *lost);
