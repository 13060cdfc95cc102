#include "monitor/queues.h"

#include "base/metrics.h"
#include "push/backlog.h"
#include "store/event_log.h"

/* Counting stops here, so that a backlog is not made worse by its measurement. */
constexpr int MAX_EVENTS_COUNTED = 100000;

static void set_queue(const char *name, int64_t depth, usec_t age)
{
    metric_set(METRIC_QUEUE_DEPTH, LABELS(name), depth);
    metric_set(METRIC_QUEUE_AGE, LABELS(name), depth > 0 ? MAX(age, 0) : 0);
}

/* `cells` are a count and the time of the oldest. */
static void set_queue_from(const char *name, const str_t *cells)
{
    set_queue(name, cell_i64(cells[0]), clock_now() - cell_i64(cells[1]));
}

static bool measure_chores(task_t *task)
{
    const series_list_t known = metric_list(&task->arena, METRIC_QUEUE_DEPTH);
    const char **names = nullptr;
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT kind, COUNT(*), MIN(due_at) FROM chores WHERE due_at <= ? "
                       "GROUP BY kind",
                       clock_now()))) {
        return false;
    }

    names = ARENA_NEW(&task->arena, const char *, rows.count + 1);
    for (size_t i = 0; i < rows.count; i++) {
        names[i] = str_printf(&task->arena, "chores.%s", rows_at(&rows, i)[0].ptr).ptr;
        set_queue_from(names[i], rows_at(&rows, i) + 1);
    }

    /* A kind that has run dry has no row. */
    for (size_t i = 0; i < known.count; i++) {
        const str_t name = str_from(known.at[i].labels.at[0]);
        str_t rest = name;

        if (str_take_prefix(&rest, "chores.") && str_index(name, names) < 0) {
            set_queue(name.ptr, 0, 0);
        }
    }
    return true;
}

/* `cells` are a consumer's name and place. */
static bool measure_consumer(task_t *task, const str_t *cells, const event_heads_t *heads)
{
    const char *name = str_printf(&task->arena, "events.%s", cells[0].ptr).ptr;
    event_heads_t place = {};
    rows_t rows;

    memcpy(&place, cells[1].ptr, MIN(cells[1].len, sizeof(place)));

    const sql_t unread = event_log_between(task, &place, heads);

    if (sql_is_empty(&unread)) {
        set_queue(name, 0, 0);
        return true;
    }
    if (!db_select(task, &rows,
                   SQL("SELECT COUNT(*), MIN(created_at) FROM "
                       "(SELECT created_at FROM events WHERE ? LIMIT ?) unread",
                       &unread, MAX_EVENTS_COUNTED))) {
        return false;
    }
    set_queue_from(name, rows.cells);
    return true;
}

static bool measure_consumers(task_t *task)
{
    event_heads_t heads;
    uint64_t position = 0;
    rows_t consumers;
    bool ok = event_log_heads(task, &heads, &position) &&
              db_select(task, &consumers, SQL("SELECT name, place FROM event_consumers"));

    for (size_t i = 0; ok && i < consumers.count; i++) {
        ok = measure_consumer(task, rows_at(&consumers, i), &heads);
    }
    return ok;
}

static bool measure_pushes(task_t *task)
{
    push_backlog_t lanes[PUSH_BACKLOG_LANES];

    if (!push_backlog(task, lanes)) {
        return false;
    }
    for (const push_backlog_t *lane = lanes; lane < lanes + PUSH_BACKLOG_LANES; lane++) {
        set_queue(str_printf(&task->arena, "push.%s", lane->lane).ptr, lane->depth, lane->age);
    }
    return true;
}

bool queues_measure(task_t *task)
{
    return measure_pushes(task) && measure_chores(task) && measure_consumers(task);
}
