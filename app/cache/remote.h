/*
 * The Memcached tier: keys spread over nodes by rendezvous hashing, each node behind a breaker.
 *
 * A key never moves to another node: while its own is out, it is a miss. Nothing here is trusted
 * for freshness, so a node may come back with anything in it.
 */
#pragma once

#include "base/ids.h"
#include "base/task.h"
#include "cache/record.h"

void remote_open(void);

/* Fills in the records that have a fresh value. A failure is a miss. */
void remote_get(task_t *task, records_t records, uint64_t layout);

/* Tries to become the one process that loads each record, and looks once more for its value. */
void remote_lease(task_t *task, records_t records, uint64_t layout);

/* Stores the records that were found, and with `leased` gives up the leases of all. */
void remote_put(task_t *task, records_t records, uint64_t layout, bool leased);

/* Fails if a node that is in service does not confirm. */
[[nodiscard]] bool remote_delete(task_t *task, ids_t hashes);

/* Starts a duty for each node that probes it, and puts it back in service. */
void remote_watch(void);

size_t remote_nodes_down(void);
