/* Transactions: small, run again on a conflict, and logged in the event log as they commit. */
#pragma once

#include "store/db.h"

/* It may run several times, so it must not act outside the database or keep earlier results. */
typedef bool txn_body_t(task_t *task, void *arg);

/* Commits if `body` returns true and rolls back if not. Inside a transaction it joins that one. */
[[nodiscard]] bool txn_run(task_t *task, txn_body_t *body, void *arg);

/*
 * The same for a write that must not happen twice. `body` leaves the ids that it made in `*made`.
 * If the task's idempotency key was used before, nothing is written and `*made` gets those ids.
 */
[[nodiscard]] bool txn_once(task_t *task, txn_body_t *body, void *arg, ids_t *made);

/* Queues the receipts of several writes that each made one id. A null `once` needs none. */
void txn_queue_receipts(task_t *task, const once_t *const *once, const uint64_t *made,
                        size_t count);

/* Deletes a bounded number of expired idempotency keys. A duty's step. */
bool txn_prune_receipts(task_t *task, const void *arg, bool *more);

/*
 * The time to give rows that join a list. A transaction that is not ready to commit within
 * TXN_LATEST of it is run again with a new time, which is what lets a poll find every row.
 */
usec_t txn_now(task_t *task);

constexpr usec_t TXN_LATEST = 2 * SECOND;

/* How the cache takes part in a commit, without the store knowing of it. */
typedef struct {
    /* Tells this host's rows in the log from those of others. */
    uint64_t (*origin)(void);

    /* Runs just before COMMIT, while `writer`'s row of the log is locked. Failing rolls back. */
    bool (*before)(task_t *task, ids_t stale, uint32_t writer);

    /* Follows a successful `before`. `position` holds the commit, or is 0 if that is unknown. */
    void (*after)(ids_t stale, uint64_t position);
} txn_guard_t;

/* Notes that the open transaction outdates a cache key. The cache calls this. */
void txn_outdate(task_t *task, const txn_guard_t *guard, uint64_t key);
