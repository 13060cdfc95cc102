/* Rate limits that the processes of a host share. They use fixed memory, whatever the keys. */
#pragma once

#include "base/task.h"

/* Allows a burst of `count`, and then `count` in each `period`. */
typedef struct {
    const char *what; /* names the limit, and completes "too many ..." */
    int64_t count;    /* 0 for no limit */
    usec_t period;
} rate_t;

[[nodiscard]] bool rate_open(task_t *task);

/* Takes one unit of the key's allowance, or fails with PROBLEM_RATE_LIMITED and when to retry. */
[[nodiscard]] bool rate_take(task_t *task, const rate_t *rate, str_t key);

void rate_give_back(const rate_t *rate, str_t key);
