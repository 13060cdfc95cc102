/*
 * JSON lines that never make their writer wait.
 *
 * Threads append to a ring, one a channel, without a lock. One thread drains the rings into the
 * queue of each destination. A line that does not fit is dropped and counted. Before log_start(),
 * as in a command, messages go to standard error as plain text.
 */
#pragma once

#include "base/log_line.h"
#include "base/log_settings.h"

/* It also opens the host's metrics, where dropped lines are counted. */
[[nodiscard]] bool log_start(task_t *task, const char *role, bool serves_requests);

/* Writes what is waiting. Call it when no other thread logs any more. */
void log_stop(void);

/* Begins a line with its time and role. Add members with emit_*(), then call log_end(). */
buf_t *log_begin(void);
void log_end(log_channel_t channel);

/* `event` is a stable name to search for. No secret may be among the arguments. */
PRINTF_LIKE(2)
void log_notice(const char *event, const char *format, ...);
PRINTF_LIKE(2)
void log_error(const char *event, const char *format, ...);
void log_problem(const char *event, const problem_t *problem);
