/* The three vital figures, and those that are measured with them, over the last hour. */
#pragma once

#include "base/task.h"

/* Without `serves_clients`, as in the admin pool, this process's requests do not count. */
[[nodiscard]] bool vitals_open(task_t *task, bool serves_clients);

/* Counts a client's request. `user` may be 0. */
void vitals_count(const task_t *task, uint64_t user, bool is_write, bool failed, usec_t duration);

/* Adds a sample to the history. One process of the host calls it, once a second. */
void vitals_sample(task_t *task);

/* Of a stretch of time. A figure is NAN if there was nothing to measure. */
typedef struct {
    usec_t time; /* when the stretch ended */
    double users;
    double read_ms;
    double write_ms;
    double requests_per_second;
    double error_percent;
    double cache_hit_percent;
    double cpu_percent;
    double log_dropped;
} vitals_t;

constexpr int VITALS_HISTORY = 3600; /* seconds */

/* Of the last ten seconds. */
vitals_t vitals_now(void);

/* Fills in up to `most` stretches of `step` seconds, oldest first. Returns how many. */
size_t vitals_series(vitals_t *points, size_t most, size_t step);
