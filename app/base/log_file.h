/* Where log lines end up, through log4c. Only the log's own thread writes here. */
#pragma once

#include "base/log.h"

MUST_CHECK bool log_file_open(task_t *task, const char *folder);

/* `lines` are whole lines. Returns how many of them could not be written. */
uint64_t log_file_write(log_channel_t channel, const char *lines);

void log_file_close(void);
