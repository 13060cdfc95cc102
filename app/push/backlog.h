/* How far behind the senders are. */
#pragma once

#include "base/task.h"

constexpr int PUSH_BACKLOG_LANES = 3;

/* Of the slices that are due and that no sender has, apart from those held for one provider. */
typedef struct {
    const char *lane;
    int64_t depth; /* recipients; the uncut rest of an audience counts as one slice of them */
    usec_t age;    /* how long the oldest has been due; 0 if there is none */
} push_backlog_t;

[[nodiscard]] bool push_backlog(task_t *task, push_backlog_t lanes[PUSH_BACKLOG_LANES]);
