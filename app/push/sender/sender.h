/*
 * The sender role. Each lane has feeders, a loop and a recorder of its own:
 *
 *   feeder     claim, resolve, policy, admit (caps and rate), render
 *   loop       outlets and their links: send, and take verdicts
 *   recorder   ledger, later slices, counts, dead tokens
 */
#pragma once

#include "base/task.h"

/* Sends until the process is told to stop, then finishes what is in flight. */
[[nodiscard]] bool sender_run(task_t *task);
