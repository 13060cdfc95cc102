#include "store/txn.h"

#include "store/event_log.h"
#include "store/txn_private.h"

constexpr int MAX_ATTEMPTS = 6;

usec_t txn_now(task_t *task)
{
    struct txn *txn = task->txn;

    if (txn->now == 0) {
        txn->now = clock_now();
        txn->now_taken_at = clock_steady();
    }
    return txn->now;
}

void txn_outdate(task_t *task, const txn_guard_t *guard, uint64_t key)
{
    ENSURE(task->txn != nullptr);
    task->txn->guard = guard;
    ids_add(&task->arena, &task->txn->stale, key);
}

static bool check_on_time(task_t *task, struct txn *txn)
{
    if (txn->now == 0 || clock_steady() - txn->now_taken_at <= TXN_LATEST) {
        return true;
    }
    txn->status = DRIVER_RETRY;
    return FAIL(task, PROBLEM_UNAVAILABLE, "the transaction took too long");
}

bool txn_see_all_commits(task_t *task)
{
    uint64_t position = 0;
    const bool ok = event_log_position(task, &position);

    task->must_see = MAX(task->must_see, position);
    return ok;
}

/*
 * A request that changed no cached key may have found its work done by another host, which this one
 * has yet to hear of. What it reads from here on, and its Belfry-Seen, must cover that.
 */
static bool commit_unguarded(task_t *task)
{
    if (task->work != WORK_ONLINE) {
        return db_exec(task, nullptr, SQL("COMMIT"));
    }
    db_queue(task, SQL("COMMIT"));
    return txn_see_all_commits(task);
}

/*
 * COMMIT travels alone. Were it sent with the statements before it, a process could die while they
 * wait for a lock, and its commit could land after the host had already settled what it left.
 */
static bool commit_logged(task_t *task, struct txn *txn)
{
    const txn_guard_t *guard = txn->guard;
    const uint32_t writer = event_log_writer(pool_number(txn->connection));
    const uint64_t origin = guard != nullptr ? guard->origin() : 0;
    uint64_t position = 0;

    ids_sort_unique(&txn->stale);
    if (!event_log_append(task, writer, origin, buf_str(&txn->events), txn->stale) ||
        !check_on_time(task, txn)) {
        return false;
    }
    if (guard == nullptr) {
        return commit_unguarded(task);
    }
    if (!guard->before(task, txn->stale, writer)) {
        return false;
    }
    if (!check_on_time(task, txn)) { /* the guard may have waited long for Memcached */
        guard->after(txn->stale, 0);
        return false;
    }

    db_queue(task, SQL("COMMIT"));
    const bool ok = event_log_position(task, &position);

    guard->after(txn->stale, position);
    task->wrote = MAX(task->wrote, position);
    return ok;
}

static bool commit(task_t *task, struct txn *txn)
{
    if (txn->events.len > 0 || txn->stale.count > 0) {
        return commit_logged(task, txn);
    }
    return check_on_time(task, txn) && commit_unguarded(task);
}

/* The problem that caused the rollback stays the task's problem. */
static void roll_back(task_t *task, const struct txn *txn)
{
    const problem_t cause = task->problem;

    pool_run(task, txn->connection, STR("ROLLBACK"), &(driver_answer_t){});
    task->problem = cause;
}

static bool attempt(task_t *task, txn_body_t *body, void *arg, bool *worth_retry)
{
    struct txn txn = {.connection = pool_take(task), .events = {.arena = &task->arena}};

    if (txn.connection == nullptr) {
        return false;
    }

    task->txn = &txn;
    db_queue(task, SQL("BEGIN"));
    const bool ok = body(task, arg) && commit(task, &txn);

    if (!ok) {
        roll_back(task, &txn);
    }
    task->txn = nullptr;
    buf_free(&txn.queued.text);
    pool_give_back(txn.connection);
    *worth_retry = txn.status == DRIVER_RETRY;
    return ok;
}

bool txn_run(task_t *task, txn_body_t *body, void *arg)
{
    const usec_t deadline = clock_steady() + (task->work == WORK_BULK ? MINUTE : 6 * SECOND);

    if (task->txn != nullptr) {
        return body(task, arg);
    }

    for (unsigned attempts = 1;; attempts++) {
        bool worth_retry = false;

        if (attempt(task, body, arg, &worth_retry)) {
            return true;
        }
        if (!worth_retry || attempts == MAX_ATTEMPTS || clock_steady() > deadline) {
            return false;
        }
        task->problem.kind = PROBLEM_NONE;
        clock_sleep((usec_t)crypto_random_below(MILLISECOND << attempts));
    }
}
