/* The state of an open transaction, for the store's own files. */
#pragma once

#include "store/pool.h"
#include "store/sql.h"
#include "store/txn.h"

struct txn {
    connection_t *connection;
    sql_t queued; /* statements not yet sent, each ending in `;` */
    size_t queued_count;
    driver_status_t status; /* of the last round trip */
    usec_t now;             /* what txn_now() gave, or 0 */
    usec_t now_taken_at;    /* on the steady clock */

    buf_t events; /* packed, for the log */
    ids_t stale;  /* the cache keys that this transaction outdates */
    const txn_guard_t *guard;
};

/* Sends what is queued and then `query`, on the transaction's connection or else on any. */
[[nodiscard]] bool db_send(task_t *task, query_t query, driver_answer_t *answer);

/* Makes the task's reads, and its Belfry-Seen, cover all that has been committed by now. */
[[nodiscard]] bool txn_see_all_commits(task_t *task);
