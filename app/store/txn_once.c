/* The part of txn.h that keeps a write from happening twice, by a receipt for its key. */
#include "store/txn.h"

#include "store/db.h"
#include "store/txn_private.h"

constexpr usec_t RECEIPT_LIFE = DAY;

constexpr int PRUNE_BATCH = 500;
constexpr int SHARDS = 16; /* of the index by age */

typedef struct {
    txn_body_t *body;
    void *arg;
    ids_t *made;
} once_call_t;

/* Half of a digest is plenty for a key, and keeps the index small. */
static str_t shortened(const digest_t *digest)
{
    return (str_t){(const char *)digest->bytes, sizeof(digest->bytes) / 2};
}

static void add_receipt(sql_t *rows, const once_t *once, ids_t made)
{
    if (once != nullptr) {
        sql_join(rows, ",",
                 SQL("(?,?,?,?,?)", shortened(&once->key), shortened(&once->request),
                     ids_bytes(made), once->key.bytes[0] % SHARDS, clock_now()));
    }
}

static void queue_receipts(task_t *task, const sql_t *rows)
{
    if (!sql_is_empty(rows)) {
        db_queue(
            task,
            SQL("INSERT INTO receipts (idempotency_key, request, made, shard, created_at) VALUES ?",
                rows));
    }
}

void txn_queue_receipts(task_t *task, const once_t *const *once, const uint64_t *made, size_t count)
{
    sql_t rows = sql_new(&task->arena);

    for (size_t i = 0; i < count; i++) {
        add_receipt(&rows, once[i], IDS_ONE(made[i]));
    }
    queue_receipts(task, &rows);
}

/* The receipt goes in last, with the commit, so that a first attempt pays no round trip for it. */
static bool run_with_receipt(task_t *task, void *arg)
{
    const once_call_t *call = arg;
    sql_t rows = sql_new(&task->arena);

    *call->made = (ids_t){};
    if (!call->body(task, call->arg)) {
        return false;
    }
    add_receipt(&rows, task->once, *call->made);
    queue_receipts(task, &rows);
    return true;
}

static bool replay(task_t *task, ids_t *made)
{
    const problem_t cause = task->problem;
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT request, made FROM receipts WHERE idempotency_key = ?",
                       shortened(&task->once->key))) ||
        rows.count == 0) {
        task->problem = cause;
        return false;
    }
    if (!str_equal(rows.cells[0], shortened(&task->once->request))) {
        return FAIL_FIELD(task, PROBLEM_KEY_REUSED, "Idempotency-Key",
                          "this key was used for a different request");
    }

    *made = ids_from_bytes(rows.cells[1]);
    task->problem.kind = PROBLEM_NONE;
    return txn_see_all_commits(task);
}

bool txn_once(task_t *task, txn_body_t *body, void *arg, ids_t *made)
{
    /* A repeat can fail in any way before it reaches its receipt: on its own handle, say. */
    return txn_run(task, run_with_receipt, &(once_call_t){body, arg, made}) ||
           (task->once != nullptr && task->txn == nullptr && replay(task, made));
}

bool txn_prune_receipts(task_t *task, const void *, bool *more)
{
    uint64_t deleted = 0;
    const bool ok =
        db_exec(task, &deleted,
                SQL("DELETE FROM receipts WHERE created_at < ? AND shard IN (?) LIMIT ?",
                    clock_now() - RECEIPT_LIFE, ids_below(&task->arena, SHARDS), PRUNE_BATCH));

    *more = deleted == PRUNE_BATCH;
    return ok;
}
