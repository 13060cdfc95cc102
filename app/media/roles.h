/* What media does in each role. */
#pragma once

#include "base/task.h"

/* Transcodes until the process is told to stop. */
[[nodiscard]] bool media_run_transcoder(task_t *task);

void media_start_worker(void);

/* Starts the duties of an entity pool process, and ends them after its last request. */
[[nodiscard]] bool media_start_pool(task_t *task);
void media_stop_pool(task_t *task);
