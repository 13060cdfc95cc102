/*
 * One unit of work: a request, a background step or a command. It belongs to one thread.
 *
 * A function that can fail takes the task first and returns false with `task->problem` set.
 * Whatever it returns lives in the task's arena.
 */
#pragma once

#include "base/clock.h"
#include "base/crypto.h"
#include "base/problem.h"

/* Each kind of work has database connections and deadlines of its own, so none starves another. */
typedef enum {
    WORK_ONLINE,  /* a client is waiting */
    WORK_CONTROL, /* tiny statements that online work depends on */
    WORK_BULK,    /* background roles and commands */
    WORK_KINDS,
} work_t;

/* Where a task's reads go, and how fresh they must be. See store/route.h. */
typedef struct {
    enum {
        DB_PRIMARY,
        DB_REPLICA,
        DB_SCAN,
        DB_ANALYTICS,
    } kind;
    uint64_t position; /* of the event log */
    usec_t since;      /* on the steady clock */
} db_route_t;

/* What makes a write safe to repeat. See txn_once(). */
typedef struct {
    digest_t key;     /* of the caller and the idempotency key */
    digest_t request; /* of what was asked */
} once_t;

typedef struct {
    arena_t arena;
    work_t work;
    db_route_t route;
    struct txn *txn;    /* the open transaction, or null */
    const once_t *once; /* or null */

    bool degraded;      /* cached reads are answered from the hot set alone */
    bool makes_hot_set; /* cached reads are copied to the next one */

    const struct pin *pins; /* see cache/pin.h */

    uint64_t must_see; /* reads reflect the event log at least up to this position */
    uint64_t wrote;    /* the log position that holds this task's last write */

    uint32_t statements; /* round trips to MySQL */
    uint32_t cache_lookups;
    uint32_t cache_misses; /* of the process tier */
    uint32_t cache_loads;  /* of those, the ones that went to MySQL */
    usec_t mysql_time;
    usec_t memcached_time;

    problem_t problem;
} task_t;

/* Records a problem and is false, so that a caller can `return FAIL(...)`. */
#define FAIL(task, kind, ...) FAIL_FIELD(task, kind, nullptr, __VA_ARGS__)
#define FAIL_FIELD(task, kind, field, ...) (task_set_problem(task, kind, field, __VA_ARGS__), false)

PRINTF_LIKE(4)
void task_set_problem(task_t *task, problem_kind_t kind, const char *field, const char *format,
                      ...);

/* Forgets the problem and returns true if it is of this kind: for a failure that is expected. */
bool task_excuse(task_t *task, problem_kind_t kind);

/* Makes the task ready for the next unit of the same kind of work. */
void task_reset(task_t *task);

void task_free(task_t *task);
