/* How many devices an audience has, before anything is sent. */
#pragma once

#include "base/task.h"
#include "push/audience/audience.h"

typedef struct {
    uint64_t devices;
    uint64_t reachable; /* with push on and a live token */
    bool exact;
} estimate_t;

/*
 * Counts range by range. What is left once `patience` is spent is taken to be like what was
 * counted. `due_at` is the time that the filter counts back from.
 */
[[nodiscard]] bool estimate_audience(task_t *task, const audience_t *audience, usec_t due_at,
                                     usec_t patience, estimate_t *estimate);
