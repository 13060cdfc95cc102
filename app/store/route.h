/*
 * Where reads go. A task's SELECTs follow `task->route`, unless they are in txn_run(). Everything
 * else goes to the primary.
 *
 * A route says how fresh its answers must be. A replica gets a statement only if it is known to be
 * that fresh, and the primary gets it if none is. docs/database.md has the whole picture.
 */
#pragma once

#include "store/pool.h"

/* What a task starts with. */
#define ROUTE_TO_PRIMARY ((db_route_t){.kind = DB_PRIMARY})

/*
 * For a cache's load, which needs the log up to `needed`. The route's `position` is what its
 * answers will have reached: at least that, and at most `current`, which the primary has.
 */
db_route_t route_for_load(uint64_t needed, uint64_t current);

/*
 * These two see all that was committed before `since`, on the steady clock. A scan never waits for
 * a replica, and a `since` of 0 takes any that is in use.
 */
static inline db_route_t route_for_scan(usec_t since)
{
    return (db_route_t){.kind = DB_SCAN, .since = since};
}

/* For reports and exports. It waits for a replica to catch up, and uses the [analytics] account. */
static inline db_route_t route_for_analytics(usec_t since)
{
    return (db_route_t){.kind = DB_ANALYTICS, .since = since};
}

/* A connection for the task's route, or null. */
connection_t *route_take(task_t *task);

void route_give_back(task_t *task, connection_t *connection);

/*
 * For a statement that `failed` could not answer: one to the primary, or null if the route has no
 * second choice. It gives `failed` back in either case.
 */
connection_t *route_take_instead(task_t *task, connection_t *failed);
