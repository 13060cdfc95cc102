#include "store/route.h"

#include "store/replica.h"

static pool_set_t set_for(const task_t *task)
{
    return task->route.kind == DB_SCAN        ? POOL_FOR_SCANS
           : task->route.kind == DB_ANALYTICS ? POOL_FOR_ANALYTICS
                                              : POOL_FOR_WORK;
}

db_route_t route_for_load(uint64_t needed, uint64_t current)
{
    uint64_t reached = 0;

    return replicas_reach(needed, &reached)
               ? (db_route_t){.kind = DB_REPLICA, .position = MIN(reached, current)}
               : (db_route_t){.kind = DB_PRIMARY, .position = current};
}

static connection_t *take_from(task_t *task, replica_t *replica)
{
    connection_t *connection = pool_take_at(task, set_for(task), replica_address(replica));

    if (connection != NULL && !replica_confirm(task, replica, connection)) {
        pool_give_back(connection);
        return NULL;
    }
    return connection;
}

static connection_t *take_for_analytics(task_t *task)
{
    replica_t *replica = replica_await(task);

    if (replica != NULL) {
        return take_from(task, replica);
    }
    if (analytics_settings.server != NULL) {
        return NULL;
    }
    task->problem.kind = PROBLEM_NONE;
    return pool_take_at(task, POOL_FOR_ANALYTICS, NULL);
}

connection_t *route_take(task_t *task)
{
    if (task->route.kind == DB_ANALYTICS) {
        return take_for_analytics(task);
    }

    replica_t *replica = task->route.kind != DB_PRIMARY ? replica_choose(task->route) : NULL;

    if (replica != NULL) {
        connection_t *connection = take_from(task, replica);

        if (connection != NULL) {
            return connection;
        }
        task->problem.kind = PROBLEM_NONE;
    }
    return pool_take_at(task, set_for(task), NULL);
}

connection_t *route_take_instead(task_t *task, connection_t *failed)
{
    const bool has_choice = pool_is_at_replica(failed) && task->route.kind != DB_ANALYTICS;

    pool_give_back(failed);
    if (!has_choice) {
        return NULL;
    }
    task->problem.kind = PROBLEM_NONE;
    return pool_take_at(task, set_for(task), NULL);
}
