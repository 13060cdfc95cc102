#include "entity/timeline_many.h"

#include "store/db.h"

static bool probe_some(task_t *task, const timeline_t *timeline, ids_t owners, ids_t uncertain,
                       const span_t *span, usec_t *firsts)
{
    const sql_arg_t owner = sql_raw(timeline->owner);
    const sql_arg_t time = sql_raw(timeline->time);
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT ?, ?(?) FROM ? WHERE ? IN (?)? AND ? ? ? GROUP BY ?", owner,
                       sql_raw(span->direction > 0 ? "MIN" : "MAX"), time, sql_raw(timeline->table),
                       owner, uncertain, sql_raw(timeline->only), time,
                       sql_raw(span->direction > 0 ? ">=" : "<="), span->from.time, owner))) {
        return false;
    }

    for (size_t i = 0; i < uncertain.count; i++) {
        firsts[ids_find(owners, uncertain.at[i])] = 0;
    }
    for (size_t i = 0; i < rows.count; i++) {
        firsts[ids_find(owners, cell_u64(rows_at(&rows, i)[0]))] = cell_i64(rows_at(&rows, i)[1]);
    }
    return true;
}

bool timeline_probe(task_t *task, const timeline_t *timeline, ids_t owners, ids_t uncertain,
                    const span_t *span, usec_t *firsts)
{
    bool ok = true;

    for (size_t first = 0; ok && first < uncertain.count; first += SQL_IDS_A_STATEMENT) {
        ok = probe_some(task, timeline, owners, sql_ids_from(uncertain, first), span, firsts);
    }
    return ok;
}

/*
 * The time by which `limit` owners have each given an entry, so that no owner that starts later
 * can reach the page. 0 if fewer have any. Owners at the span's own time may give none, and do not
 * count.
 */
static usec_t find_horizon(task_t *task, const usec_t *firsts, size_t count, const span_t *span)
{
    slice_t nearest = {.entries = ARENA_NEW(&task->arena, entry_t, span->limit)};

    for (size_t i = 0; i < count; i++) {
        if (firsts[i] != 0 && firsts[i] != MAX(span->from.time, 1)) {
            slice_offer(&nearest, span, (entry_t){firsts[i], i});
        }
    }
    return nearest.count == span->limit ? nearest.entries[nearest.count - 1].time : 0;
}

/* An entry that two owners have, or one just deleted, can leave the slice short of the horizon. */
static void cut_at_horizon(slice_t *slice, const span_t *span, usec_t horizon)
{
    const entry_t edge = {horizon, span->direction > 0 ? UINT64_MAX : 0};

    while (slice->count > 0 && span_precedes(span, edge, slice->entries[slice->count - 1])) {
        slice->count--;
    }
    slice->reached = slice->count > 0 ? slice->entries[slice->count - 1] : edge;
    slice->ended = false;
}

bool timeline_read_nearest(task_t *task, const timeline_t *timeline, ids_t owners,
                           const usec_t *firsts, const span_t *span, slice_t *slice)
{
    const usec_t horizon = find_horizon(task, firsts, owners.count, span);
    ids_t chosen = {};

    for (size_t i = 0; i < owners.count; i++) {
        if (firsts[i] != 0 &&
            (horizon == 0 || COMPARE(firsts[i], horizon) * span->direction <= 0)) {
            ids_add(&task->arena, &chosen, owners.at[i]);
        }
    }
    if (!timeline_read(task, timeline, chosen, span, slice)) {
        return false;
    }
    if (horizon != 0) {
        cut_at_horizon(slice, span, horizon);
    }
    return true;
}
