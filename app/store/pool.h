/*
 * The process's connections, behind one circuit breaker. Each kind of work has a bounded set of its
 * own, and so have scans and analytics. Connections are opened on demand, so a role starts without
 * MySQL.
 */
#pragma once

#include "store/driver.h"

typedef struct connection connection_t;

typedef enum {
    POOL_FOR_WORK, /* that of the task's kind of work */
    POOL_FOR_SCANS,
    POOL_FOR_ANALYTICS,
} pool_set_t;

/* To the primary, or null. A request waits for one only while the busy ones make progress. */
connection_t *pool_take(task_t *task);

/* The same from any set, and to `replica` unless that is null. */
connection_t *pool_take_at(task_t *task, pool_set_t set, const address_t *replica);

void pool_give_back(connection_t *connection);

/* Like driver_run(). After DRIVER_LOST the connection is good only for giving back. */
driver_status_t pool_run(task_t *task, connection_t *connection, str_t sql,
                         driver_answer_t *answer);

bool pool_is_at_replica(const connection_t *connection);

/* True from connecting until the first statement. */
bool pool_is_untried(const connection_t *connection);

/* Leaves it good only for giving back. */
void pool_hang_up(connection_t *connection);

/* Fails the statements that wait on this server, except those of analytics. */
void pool_interrupt_at(const address_t *address);

/* A number that stays with the connection and differs between those of one process. */
uint32_t pool_number(const connection_t *connection);

/* False while the breaker is open. */
bool pool_is_available(void);

/* Starts the duty that probes the server and so opens and closes the breaker. For roles. */
void pool_watch(void);

/* Closes the connections that are not in use. */
void pool_close(void);
