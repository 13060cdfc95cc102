#include "store/event_log.h"

uint32_t event_log_writer(uint32_t connection_number)
{
    static _Atomic uint32_t first;

    if (first == 0) {
        first = 1 + (uint32_t)crypto_random_below(EVENT_WRITERS);
    }
    return (first + connection_number) % EVENT_WRITERS;
}

bool event_log_append(task_t *task, uint32_t writer, uint64_t origin, str_t events, ids_t stale)
{
    db_queue(task, SQL("UPDATE event_writers SET head = head + 1 WHERE id = ?", writer));
    return db_exec(task, nullptr,
                   SQL("INSERT INTO events (writer, sequence, origin, created_at, events, stale) "
                       "SELECT id, head, ?, ?, ?, ? FROM event_writers WHERE id = ?",
                       origin, clock_now(), events, ids_bytes(stale), writer));
}

bool event_log_position(task_t *task, uint64_t *position)
{
    return db_select_number(task, position, SQL("SELECT SUM(head) FROM event_writers"));
}

bool event_log_heads(task_t *task, event_heads_t *heads, uint64_t *position)
{
    ids_t found;

    if (!db_select_ids(task, &found, SQL("SELECT head FROM event_writers ORDER BY id"))) {
        return false;
    }
    if (found.count != EVENT_WRITERS) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "the event log is not set up: run belfry migrate");
    }

    *position = 0;
    for (size_t writer = 0; writer < EVENT_WRITERS; writer++) {
        heads->at[writer] = found.at[writer];
        *position += found.at[writer];
    }
    return true;
}

sql_t event_log_between(task_t *task, const event_heads_t *from, const event_heads_t *to)
{
    sql_t condition = sql_new(&task->arena);

    for (uint32_t writer = 0; writer < EVENT_WRITERS; writer++) {
        if (to->at[writer] > from->at[writer]) {
            sql_join(&condition, " OR ",
                     SQL("(writer = ? AND sequence > ? AND sequence <= ?)", writer,
                         from->at[writer], to->at[writer]));
        }
    }
    return condition;
}

static bool lock_writer(task_t *task, void *writer)
{
    return db_exec(
        task, nullptr,
        SQL("SELECT head FROM event_writers WHERE id = ? FOR UPDATE", *(const uint32_t *)writer));
}

bool event_log_wait_for(task_t *task, uint32_t writer)
{
    return txn_run(task, lock_writer, &writer);
}

bool event_log_leap(task_t *task, uint64_t distance)
{
    return db_exec(task, nullptr,
                   SQL("UPDATE event_writers SET head = head + ? WHERE id = 0", distance));
}
