/* Pausing, resuming and cancelling. Senders notice within a fraction of a second. */
#pragma once

#include "push/job/job.h"

/*
 * Asking for what already holds changes nothing. Otherwise a job that is over or cancelled gives
 * PROBLEM_CONFLICT.
 */
[[nodiscard]] bool job_control(task_t *task, uint64_t id, control_t control);

/* For a sender, in a transaction that has locked a paused job: shelves its slices until resumed. */
void job_shelve(task_t *task, uint64_t id, uint64_t own_lease);

/* Which of these jobs are paused, and which cancelled. Both lists are sorted. */
[[nodiscard]] bool job_find_stopped(task_t *task, ids_t jobs, ids_t *paused, ids_t *cancelled);
