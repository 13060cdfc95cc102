/*
 * Group commit. Threads that make the same kind of small write at the same time share one
 * transaction, and so its statements, its locks and its flush. A lone write waits for nobody.
 */
#pragma once

#include <pthread.h>

#include "store/txn.h"

constexpr int COMBINER_MAX_BATCH = 64;

/* Runs on the task of whichever thread leads, while the owners of the other writes wait. */
typedef bool combiner_step_t(task_t *task, void *const *writes, size_t count);

typedef struct {
    /* Loads in one batch what `admit` will read from the cache. Or null. */
    combiner_step_t *look_ahead;

    /* Checks a write before the transaction, on its owner's task. It fails that alone. Or null. */
    bool (*admit)(task_t *owner, void *write);

    /* It reports on each write in the write itself, and fails only when the transaction does. */
    combiner_step_t *body;
    bool only_reads; /* then the body runs without a transaction, and nobody is waited for */

    pthread_mutex_t lock;   /* guards the rest */
    pthread_cond_t changed; /* for the first in line */
    struct combiner_ticket *first;
    struct combiner_ticket *last;
    size_t waiting;
    size_t expected;  /* the line's length once the last batch's callers are back */
    usec_t led_since; /* on the steady clock; 0 while no batch is running */
    usec_t gather_until;
} combiner_t;

#define COMBINER(...) \
    {__VA_ARGS__, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER}

/* Returns once the batch that holds `write` has committed or failed. */
[[nodiscard]] bool combiner_run(task_t *task, combiner_t *combiner, void *write);

/*
 * The same for a write that makes the entity `*id` and must not happen twice. Here the body may
 * fail over any one write: each is then tried alone, and a repeat gets the id that it made the
 * first time.
 */
[[nodiscard]] bool combiner_once(task_t *task, combiner_t *combiner, void *write, uint64_t *id);

/* The same for a write that is not worth sharing a transaction with. */
[[nodiscard]] bool combiner_once_alone(task_t *task, const combiner_t *combiner, void *write,
                                       uint64_t *id);
