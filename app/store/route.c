#include "store/route.h"

#include "store/db.h"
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

    if (connection != nullptr && !replica_confirm(task, replica, connection)) {
        pool_give_back(connection);
        return nullptr;
    }
    return connection;
}

static connection_t *reach_for_analytics(task_t *task)
{
    replica_t *replica = replica_await(task);

    if (replica != nullptr) {
        return take_from(task, replica);
    }
    if (analytics_settings.server != nullptr) {
        return nullptr;
    }
    task->problem.kind = PROBLEM_NONE;
    return pool_take_at(task, POOL_FOR_ANALYTICS, nullptr);
}

/*
 * The limit holds for all processes and hosts, so its places are named locks on the server. Those
 * that are free are tried first, and then each is waited for in turn.
 */
static bool take_place(task_t *task, connection_t *connection)
{
    const usec_t deadline = clock_steady() + analytics_settings.timeout;
    const int64_t places = analytics_settings.connections;
    uint64_t locked = 0;

    for (int64_t tries = 0; locked == 0 && clock_steady() < deadline; tries++) {
        sql_t sql = sql_new(&task->arena);

        sql_add(&sql, SQL("SELECT GET_LOCK(LEFT(CONCAT('belfry analytics ', ?, ' ', DATABASE()), "
                          "64), ?)",
                          tries % places, (bool)(tries >= places)));
        if (pool_run(task, connection, buf_str(&sql.text),
                     &(driver_answer_t){.on_row = db_keep_number, .arg = &locked}) != DRIVER_OK) {
            return false;
        }
    }
    return locked != 0 ||
           FAIL(task, PROBLEM_UNAVAILABLE, "all of [analytics] connections are in use");
}

/* Hanging up frees it too. */
static void leave_place(task_t *task, connection_t *connection)
{
    const problem_t before = task->problem;

    if (pool_run(task, connection, STR("SELECT RELEASE_ALL_LOCKS()"), &(driver_answer_t){}) !=
        DRIVER_OK) {
        pool_hang_up(connection);
    }
    task->problem = before;
}

static connection_t *take_for_analytics(task_t *task)
{
    connection_t *connection = reach_for_analytics(task);

    if (connection != nullptr && !take_place(task, connection)) {
        pool_give_back(connection);
        return nullptr;
    }
    return connection;
}

connection_t *route_take(task_t *task)
{
    if (task->route.kind == DB_ANALYTICS) {
        return take_for_analytics(task);
    }

    replica_t *replica = task->route.kind != DB_PRIMARY ? replica_choose(task->route) : nullptr;

    if (replica != nullptr) {
        connection_t *connection = take_from(task, replica);

        if (connection != nullptr) {
            return connection;
        }
        task->problem.kind = PROBLEM_NONE;
    }
    return pool_take_at(task, set_for(task), nullptr);
}

void route_give_back(task_t *task, connection_t *connection)
{
    if (task->route.kind == DB_ANALYTICS) {
        leave_place(task, connection);
    }
    pool_give_back(connection);
}

connection_t *route_take_instead(task_t *task, connection_t *failed)
{
    const bool has_choice = pool_is_at_replica(failed) && task->route.kind != DB_ANALYTICS;

    route_give_back(task, failed);
    if (!has_choice) {
        return nullptr;
    }
    task->problem.kind = PROBLEM_NONE;
    return pool_take_at(task, set_for(task), nullptr);
}
