#include "list/feed.h"

#include "entity/posting.h"
#include "entity/view.h"

/* With more sources than this on both sides of the cursor, one probe each beats reading them all.
 */
enum {
    MAX_UNPROBED = 128
};

/*
 * The time of each source's first entry in the span's direction. Equal to the span's own time where
 * only that bound is known, and 0 where there is none.
 */
static usec_t *estimate_firsts(task_t *task, ids_t sources, const span_t *span, ids_t *uncertain)
{
    usec_t *firsts = posting_latest(task, sources);

    for (size_t i = 0; firsts != NULL && i < sources.count; i++) {
        if (firsts[i] >= MAX(span->from.time, 1)) {
            firsts[i] = MAX(span->from.time, 1);
            ids_add(&task->arena, uncertain, sources.at[i]);
        } else if (span->direction > 0) {
            firsts[i] = 0;
        }
    }
    return firsts;
}

static bool probe(task_t *task, ids_t sources, ids_t uncertain, const span_t *span, usec_t *firsts)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT source, ?(published_at) FROM postings WHERE source IN (?) "
                       "AND published_at ? ? GROUP BY source",
                       sql_raw(span->direction > 0 ? "MIN" : "MAX"), uncertain,
                       sql_raw(span->direction > 0 ? ">=" : "<="), span->from.time))) {
        return false;
    }

    for (size_t i = 0; i < uncertain.count; i++) {
        firsts[ids_find(sources, uncertain.at[i])] = 0;
    }
    for (size_t i = 0; i < rows.count; i++) {
        firsts[ids_find(sources, cell_u64(rows_at(&rows, i)[0]))] = cell_i64(rows_at(&rows, i)[1]);
    }
    return true;
}

/*
 * The time by which `limit` sources have each given an entry, so that no source that starts later
 * can reach the page. 0 if fewer have any. Sources at the span's own time may give none, and do not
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

/* An item in two sources, or one deleted meanwhile, can leave the slice short of the horizon. */
static void cut_at_horizon(slice_t *slice, const span_t *span, usec_t horizon)
{
    const entry_t edge = {horizon, span->direction > 0 ? UINT64_MAX : 0};

    while (slice->count > 0 && span_precedes(span, edge, slice->entries[slice->count - 1])) {
        slice->count--;
    }
    slice->reached = slice->count > 0 ? slice->entries[slice->count - 1] : edge;
    slice->ended = false;
}

static bool read_feed(task_t *task, const list_t *list, const span_t *span, slice_t *slice)
{
    const ids_t sources = list->owners;
    ids_t uncertain = {0};
    ids_t chosen = {0};
    usec_t *firsts = estimate_firsts(task, sources, span, &uncertain);

    if (firsts == NULL ||
        (uncertain.count > MAX_UNPROBED && !probe(task, sources, uncertain, span, firsts))) {
        return false;
    }

    const usec_t horizon = find_horizon(task, firsts, sources.count, span);

    for (size_t i = 0; i < sources.count; i++) {
        if (firsts[i] != 0 &&
            (horizon == 0 || COMPARE(firsts[i], horizon) * span->direction <= 0)) {
            ids_add(&task->arena, &chosen, sources.at[i]);
        }
    }
    if (!timeline_read(task, &postings, chosen, span, slice)) {
        return false;
    }
    if (horizon != 0) {
        cut_at_horizon(slice, span, horizon);
    }
    return true;
}

/* A muted author's items can come by way of a group, so they are left out here and not by source.
 */
static str_t *render_unmuted(task_t *task, const sight_t *sight, ids_t ids)
{
    const ids_t muted = sight->circle.muted;
    const void **items = entity_get_all(task, &item_entity, muted.count > 0 ? ids : (ids_t){0});
    str_t *rows = items != NULL ? item_view.render(task, sight, ids) : NULL;

    for (size_t i = 0; rows != NULL && muted.count > 0 && i < ids.count; i++) {
        if (items[i] != NULL && ids_contain(muted, ((const item_t *)items[i])->author_id)) {
            rows[i].len = 0;
        }
    }
    return rows;
}

void feed_open(task_t *task, const sight_t *sight, list_t *list)
{
    const circle_t *circle = &sight->circle;

    *list = (list_t){
        .sight = sight, .owners = circle->following, .read = read_feed, .render = render_unmuted};
    for (size_t i = 0; i < circle->groups.count; i++) {
        ids_add(&task->arena, &list->owners, circle->groups.at[i]);
    }
    if (circle->groups.count > 0) {
        ids_sort(&list->owners);
    }
}
