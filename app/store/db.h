/*
 * Statements. Inside txn_run() they join the task's transaction; outside, each commits by itself,
 * and a SELECT follows the task's route (store/route.h).
 *
 * A row that a unique key refuses gives PROBLEM_TAKEN. A server that is down, stalled or in a lock
 * conflict gives PROBLEM_UNAVAILABLE. Isolation is READ COMMITTED.
 */
#pragma once

#include "store/driver.h"
#include "store/sql.h"

/*
 * A whole result, in the task's arena. Cells are aligned and end in NUL. SQL NULL is a cell whose
 * `ptr` is NULL.
 */
typedef struct {
    size_t count;
    size_t columns;
    const str_t *cells;
} rows_t;

static inline const str_t *rows_at(const rows_t *rows, size_t index)
{
    return rows->cells + index * rows->columns;
}

/* These read null as 0. */
uint64_t cell_u64(str_t cell);
int64_t cell_i64(str_t cell);

/* An `on_row` that leaves the first cell in `number`, a uint64_t. */
void db_keep_number(void *number, const str_t *cells, size_t columns);

[[nodiscard]] bool db_select(task_t *task, rows_t *rows, query_t query);

/* The first column of every row. */
[[nodiscard]] bool db_select_ids(task_t *task, ids_t *ids, query_t query);

/* The first cell of the first row, or 0 if there is none. */
[[nodiscard]] bool db_select_number(task_t *task, uint64_t *number, query_t query);

/*
 * Hands over rows as they arrive, without copying them. `on_row` must not run a statement. The
 * query may be several SELECTs, separated by `;`.
 */
[[nodiscard]] bool db_scan(task_t *task, driver_row_fn *on_row, void *arg, query_t query);

/* `changed`, if not null, gets the rows that were changed, not merely matched. */
[[nodiscard]] bool db_exec(task_t *task, uint64_t *changed, query_t query);

/*
 * Inside a transaction: queues a statement whose answer is not needed. It travels with the next
 * one, and its failure is that one's. Most of a write's statements can be queued.
 */
void db_queue(task_t *task, query_t query);
