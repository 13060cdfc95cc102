/* Starts children in stages, restarts those that die, and stops them in order. */
#pragma once

#include "stack/child.h"

typedef struct {
    child_t *children;
    bool stopping; /* a signal has asked for it */
} supervisor_t;

/* Takes over the signals. Call it before any thread or child. */
void supervisor_begin(void);

/* Starts the children of one stage and waits until they are up. A held one is passed over. */
[[nodiscard]] bool supervisor_start(task_t *task, supervisor_t *supervisor, stage_t stage);

/* Waits a moment during the start. Fails if a child has died or a signal has asked for a stop. */
[[nodiscard]] bool supervisor_pause(task_t *task, supervisor_t *supervisor);

/* Keeps the children running for so long. False once a signal has asked for a stop. */
bool supervisor_run(supervisor_t *supervisor, usec_t duration);

void supervisor_stop(supervisor_t *supervisor);
