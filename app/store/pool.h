/*
 * The process's connections, behind one circuit breaker. Each kind of work has a bounded set of its
 * own. Connections are opened on demand, so a role starts without MySQL.
 */
#pragma once

#include "store/driver.h"

typedef struct connection connection_t;

/* Waits for a free connection only while the busy ones make progress. NULL on failure. */
connection_t *pool_take(task_t *task);

void pool_give_back(connection_t *connection);

/* Like driver_run(). After DRIVER_LOST the connection is good only for giving back. */
driver_status_t pool_run(task_t *task, connection_t *connection, str_t sql,
                         driver_answer_t *answer);

/* A number that stays with the connection and differs between those of one process. */
uint32_t pool_number(const connection_t *connection);

/* False while the breaker is open. */
bool pool_is_available(void);

/* Starts the duty that probes the server and so opens and closes the breaker. For roles. */
void pool_watch(void);

/* Closes the connections that are not in use. */
void pool_close(void);
