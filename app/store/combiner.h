/*
 * Group commit. Threads that make the same kind of small write at the same time share one
 * transaction, and so its statements, its locks and its flush. A lone write waits for nobody.
 */
#pragma once

#include <pthread.h>

#include "store/txn.h"

enum {
    COMBINER_MAX_BATCH = 64
};

/*
 * Runs in a transaction of whichever thread leads, while the owners of the other writes wait. It
 * reports on each write in the write itself, and fails only when the transaction does.
 */
typedef bool combiner_body_t(task_t *task, void *const *writes, size_t count);

typedef struct {
    combiner_body_t *body;
    bool only_reads; /* then the body runs without a transaction */

    pthread_mutex_t lock; /* guards the rest */
    struct combiner_ticket *first;
    struct combiner_ticket *last;
    usec_t led_since; /* on the steady clock; 0 while no batch is running */
} combiner_t;

#define COMBINER(function)                                    \
    {                                                         \
        .body = (function), .lock = PTHREAD_MUTEX_INITIALIZER \
    }

/* Returns once the batch that holds `write` has committed or failed. */
MUST_CHECK bool combiner_run(task_t *task, combiner_t *combiner, void *write);

/*
 * The same for a write that makes the entity `*id` and must not happen twice. Here the body may
 * fail over any one write: each is then tried alone, and a repeat gets the id that it made the
 * first time.
 */
MUST_CHECK bool combiner_once(task_t *task, combiner_t *combiner, void *write, uint64_t *id);
