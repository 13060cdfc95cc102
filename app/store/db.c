#include "store/db.h"

#include "store/route.h"
#include "store/txn_private.h"

uint64_t cell_u64(str_t cell)
{
    uint64_t number = 0;

    return str_to_u64(cell, &number) ? number : 0;
}

int64_t cell_i64(str_t cell)
{
    int64_t number = 0;

    return str_to_i64(cell, &number) ? number : 0;
}

void db_keep_number(void *number, const str_t *cells, size_t)
{
    *(uint64_t *)number = cell_u64(cells[0]);
}

/* Only a statement that is asked for its rows follows the route, so no write can go astray. */
static bool send_alone(task_t *task, query_t query, driver_answer_t *answer)
{
    const db_route_t route = task->route;
    driver_status_t status = DRIVER_LOST;
    sql_t sql = sql_new(nullptr);

    task->route = answer->on_row != nullptr ? route : ROUTE_TO_PRIMARY;
    sql_add(&sql, query);
    for (connection_t *connection = route_take(task); connection != nullptr;
         connection = route_take_instead(task, connection)) {
        status = pool_run(task, connection, buf_str(&sql.text), answer);
        if (status == DRIVER_OK || answer->has_rows) {
            route_give_back(task, connection);
            break;
        }
    }
    buf_free(&sql.text);
    task->route = route;
    return status == DRIVER_OK;
}

bool db_send(task_t *task, query_t query, driver_answer_t *answer)
{
    struct txn *txn = task->txn;

    if (txn == nullptr) {
        return send_alone(task, query, answer);
    }

    sql_add(&txn->queued, query);
    answer->unheard = txn->queued_count;
    txn->queued_count = 0;
    txn->status = pool_run(task, txn->connection, buf_str(&txn->queued.text), answer);
    txn->queued.text.len = 0;
    return txn->status == DRIVER_OK;
}

void db_queue(task_t *task, query_t query)
{
    ENSURE(task->txn != nullptr);
    sql_add(&task->txn->queued, query);
    sql_add(&task->txn->queued, SQL(";"));
    task->txn->queued_count++;
}

bool db_exec(task_t *task, uint64_t *changed, query_t query)
{
    driver_answer_t answer = {};
    const bool ok = db_send(task, query, &answer);

    if (changed != nullptr) {
        *changed = answer.changed;
    }
    return ok;
}

bool db_scan(task_t *task, driver_row_fn *on_row, void *arg, query_t query)
{
    return db_send(task, query, &(driver_answer_t){.on_row = on_row, .arg = arg});
}

typedef struct {
    rows_t *rows;
    buf_t cells;
} row_collector_t;

static void collect_row(void *arg, const str_t *cells, size_t columns)
{
    row_collector_t *collector = arg;

    for (size_t i = 0; i < columns; i++) {
        const str_t cell =
            cells[i].ptr != nullptr ? str_copy(collector->cells.arena, cells[i]) : cells[i];

        buf_add(&collector->cells, STR_OF(cell));
    }
    collector->rows->count++;
    collector->rows->columns = columns;
    collector->rows->cells = (const str_t *)collector->cells.ptr;
}

bool db_select(task_t *task, rows_t *rows, query_t query)
{
    *rows = (rows_t){};
    return db_scan(task, collect_row, &(row_collector_t){rows, {.arena = &task->arena}}, query);
}

typedef struct {
    arena_t *arena;
    ids_t *ids;
} id_collector_t;

static void collect_id(void *arg, const str_t *cells, size_t)
{
    const id_collector_t *collector = arg;

    ids_add(collector->arena, collector->ids, cell_u64(cells[0]));
}

bool db_select_ids(task_t *task, ids_t *ids, query_t query)
{
    *ids = (ids_t){};
    return db_scan(task, collect_id, &(id_collector_t){&task->arena, ids}, query);
}

bool db_select_number(task_t *task, uint64_t *number, query_t query)
{
    ids_t numbers;
    const bool ok = db_select_ids(task, &numbers, query);

    *number = numbers.count > 0 ? numbers.at[0] : 0;
    return ok;
}
