/* Which lines go to which destinations, and the count of those that each has missed. */
#pragma once

#include "base/log_line.h"
#include "base/log_outlet.h"
#include "base/task.h"

/* Opens what the settings name. */
[[nodiscard]] bool log_routes_open(task_t *task, log_complain_t *complain);

/* Never waits. */
void log_routes_put(log_channel_t channel, str_t lines);

/* Counts a line that was lost before it got here. From any thread. */
void log_routes_count_lost(log_channel_t channel);

/* Writes to the error log what each destination has missed since the last report. */
void log_routes_report(const char *role);

/* Writes what waits, for a bounded time. */
void log_routes_close(const char *role);
