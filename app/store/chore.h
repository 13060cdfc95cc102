/*
 * Chores: durable background work on one subject, such as erasing an account or releasing an item.
 *
 * A chore is leased to one process at a time, and goes to another if that one dies. So a step can
 * run twice, and must be safe to repeat.
 */
#pragma once

#include "store/txn.h"

typedef struct {
    const char *name; /* stored with each chore, so keep it stable */
    usec_t lease;     /* longer than any one step takes */

    /*
     * One bounded step, outside any transaction. It sets `*more` to be called again. After a
     * failure it is called again with growing pauses; `attempt` counts leases since the last good
     * step.
     */
    bool (*step)(task_t *task, uint64_t subject, uint32_t attempt, bool *more);

    /* Instead of `step`, for work that is all in the database: a step that is one transaction. */
    bool (*transaction)(task_t *task, uint64_t subject, bool *more);
} chore_kind_t;

/* Adds a chore in the open transaction. One that exists for this kind and subject is moved. */
void chore_add(task_t *task, const chore_kind_t *kind, uint64_t subject, usec_t due_at);

/* From a step that may outlast its lease: starts it anew. PROBLEM_CONFLICT if it was lost. */
[[nodiscard]] bool chore_renew(task_t *task);

/* Starts a duty that does the chores of one kind. Any number of threads and processes may. */
void chore_work_on(const chore_kind_t *kind);
