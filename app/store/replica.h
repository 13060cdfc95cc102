/*
 * The read replicas and the analytics server, and how far each has come. A role probes its replicas
 * in the background. Everything else is asked only by a task that waits for it.
 */
#pragma once

#include "store/pool.h"

typedef struct replica replica_t;

const address_t *replica_address(const replica_t *replica);

/* Whether any in use has the log up to `needed`. `*reached` is what all of those have. */
bool replicas_reach(uint64_t needed, uint64_t *reached);

/* One that is in use and fresh enough for the route, each in turn. Null if there is none. */
replica_t *replica_choose(db_route_t route);

/* The same for the task's analytics route, but it gives one time to catch up. */
replica_t *replica_await(task_t *task);

/* Whether the server behind this connection is still fresh enough for the task's route. */
[[nodiscard]] bool replica_confirm(task_t *task, replica_t *replica, connection_t *connection);

/* For a command: whether this one of `replica_addresses` answers and keeps up. */
[[nodiscard]] bool replica_examine(task_t *task, const address_t *address);

/* Starts the duties that probe them. For roles. */
void replicas_watch(void);

void replicas_close(void);
