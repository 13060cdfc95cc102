/* Writes new jobs and their first slices, in a fixed number of statements however many they are. */
#pragma once

#include "push/job/job.h"

constexpr int ENQUEUE_FEW_USERS = 10;

typedef struct {
    job_t *job;
    uint64_t cause; /* or 0 */
} enqueued_t;

/* Whether enqueue_jobs() fills in `estimated` itself, as it does for short lists of users. */
bool enqueue_estimates(const job_t *job);

/* In the open transaction. It completes the jobs' numbers, and points them at nothing new. */
[[nodiscard]] bool enqueue_jobs(task_t *task, const enqueued_t *jobs, size_t count);
