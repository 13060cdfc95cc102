#include "push/sender/stray.h"

#include <stdlib.h>

#include "push/device/desk.h"

/* A change is stamped before it commits, and maybe by another host's clock. */
constexpr usec_t COMMIT_SLACK = 5 * SECOND;

usec_t stray_since(const piece_t *piece)
{
    return slice_is_part_of_scan(&piece->slice)
               ? MAX(piece->job->created_at, piece->job->due_at) - COMMIT_SLACK
               : NO_STRAYS;
}

/* Whether the owner in this column belongs to the audience. */
static sql_t belongs(arena_t *arena, const audience_t *audience, const char *column)
{
    sql_t sql = sql_new(arena);

    if (audience->kind == AUDIENCE_ALL) {
        sql_add(&sql, SQL("TRUE"));
        return sql;
    }
    sql_add(&sql, SQL("? <> ? AND (EXISTS (SELECT 1 FROM ? WHERE target = ? AND actor = ?) "
                      "OR EXISTS (SELECT 1 FROM members WHERE target = ? AND actor = ?))",
                      sql_raw(column), audience->actor, sql_raw(audience_table(audience->kind)),
                      audience->source, sql_raw(column), audience->also_group, sql_raw(column)));
    return sql;
}

/* Whether this row of device_moves took a device from the audience since the job began. */
static sql_t is_departure(arena_t *arena, const piece_t *piece, const char *row)
{
    const sql_t belonged =
        belongs(arena, &piece->job->audience, str_printf(arena, "%s.owner", row).ptr);
    sql_t sql = sql_new(arena);

    sql_add(&sql, SQL("?.moved_at > ? AND ?.kind <> ? AND ?", sql_raw(row), stray_since(piece),
                      sql_raw(row), MOVE_TOKEN, &belonged));
    return sql;
}

static bool drop_arrivals(task_t *task, const piece_t *piece, deliveries_t *found)
{
    const sql_t departure = is_departure(&task->arena, piece, "m");
    ids_t arrivals = {};
    size_t kept = 0;
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT m.device_id FROM device_moves m FORCE INDEX (by_device) "
                       "WHERE m.device_id IN (?) AND ?",
                       &found->newcomers, &departure))) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        ids_add(&task->arena, &arrivals, roster_hash(rows_at(&rows, i)[0]));
    }
    ids_sort(&arrivals);

    for (size_t i = 0; i < found->count; i++) {
        if (!ids_contain(arrivals, found->at[i].device)) {
            found->at[kept++] = found->at[i];
        }
    }
    found->count = kept;
    return true;
}

/* The present owner and the id of each device that left the range and is still wanted. */
static bool find_departed(task_t *task, const piece_t *piece, const sql_t *filter, rows_t *rows)
{
    const sql_t departure = is_departure(&task->arena, piece, "m");
    const sql_t earlier = is_departure(&task->arena, piece, "e");
    const sql_t wanted = belongs(&task->arena, &piece->job->audience, "d.owner");

    return db_select(
        task, rows,
        SQL("SELECT DISTINCT d.owner, d.device_id FROM device_moves m "
            "STRAIGHT_JOIN devices d FORCE INDEX (by_device) ON d.device_id = m.device_id "
            "WHERE m.shard IN (?) AND m.owner BETWEEN ? AND ? AND ? AND ? AND ? "
            "AND NOT EXISTS (SELECT 1 FROM device_moves e FORCE INDEX (by_device) "
            "WHERE e.device_id = m.device_id AND e.moved_at < m.moved_at AND ?)",
            ids_below(&task->arena, MOVE_SHARDS), piece->slice.lo, piece->slice.hi, &departure,
            &wanted, filter, &earlier));
}

static int compare_owners(const void *left, const void *right)
{
    return COMPARE(((const delivery_t *)left)->owner, ((const delivery_t *)right)->owner);
}

/* One that left after the scan is among those found, and goes with them. */
static void add_departed(arena_t *arena, const piece_t *piece, const rows_t *departed,
                         deliveries_t *found)
{
    buf_t all = {.arena = arena};
    ids_t scanned = {};

    buf_add(&all, (str_t){(const char *)found->at, found->count * sizeof(*found->at)});
    for (size_t i = 0; i < found->count; i++) {
        ids_add(arena, &scanned, found->at[i].device);
    }
    ids_sort(&scanned);

    for (size_t i = 0; i < departed->count; i++) {
        const str_t *row = rows_at(departed, i);
        delivery_t stray = {.owner = cell_u64(row[0]),
                            .device = roster_hash(row[1]),
                            .expires_at = piece->slice.expires_at};

        if (!ids_contain(scanned, stray.device)) {
            delivery_decide(&stray, REASON_CHANGING_HANDS);
            buf_add(&all, STR_OF(stray));
        }
    }
    found->at = (delivery_t *)buf_text(&all);
    found->count = all.len / sizeof(*found->at);
    qsort(found->at, found->count, sizeof(*found->at), compare_owners);
}

/* Departures are read after the scan, so a device that is missing from it is among them. */
bool stray_settle(const piece_t *piece, const sql_t *filter, deliveries_t *found)
{
    task_t *task = &piece->batch->task;
    rows_t departed;

    if (stray_since(piece) == NO_STRAYS) {
        return true;
    }
    if ((!sql_is_empty(&found->newcomers) && !drop_arrivals(task, piece, found)) ||
        !find_departed(task, piece, filter, &departed)) {
        return false;
    }
    if (departed.count > 0) {
        add_departed(&task->arena, piece, &departed, found);
    }
    return true;
}
