#include "entity/timeline.h"

#include <stdlib.h>

#include "store/db.h"

constexpr int HEAD_SIZE = 64;
constexpr int OWNERS_A_STATEMENT = 512;

static const span_t head_span = {.from = {INT64_MAX, 0}, .direction = -1, .limit = HEAD_SIZE};

/* Entries of one owner, newest first. */
typedef struct {
    const entry_t *at;
    size_t count;
} run_t;

static run_t run_from(str_t value)
{
    return (run_t){(const entry_t *)value.ptr, value.len / sizeof(entry_t)};
}

/* The OR form, because not every engine turns a row comparison into an index range. */
static void add_select(sql_t *sql, const timeline_t *timeline, size_t number, uint64_t owner,
                       const span_t *span)
{
    const sql_arg_t time = sql_raw(timeline->time);
    const sql_arg_t id = sql_raw(timeline->id);
    const sql_arg_t beyond = sql_raw(span->direction > 0 ? ">" : "<");
    const sql_arg_t order = sql_raw(span->direction > 0 ? "ASC" : "DESC");

    sql_join(sql, " UNION ALL ",
             SQL("(SELECT ?, ?, ? FROM ? FORCE INDEX (?) WHERE ? = ??", number, time, id,
                 sql_raw(timeline->table), sql_raw(timeline->index), sql_raw(timeline->owner),
                 owner, sql_raw(timeline->only)));
    if (span != &head_span) {
        sql_add(sql, SQL(" AND (? ? ? OR (? = ? AND ? ? ?))", time, beyond, span->from.time, time,
                         span->from.time, id, beyond, span->from.id));
    }
    sql_add(sql, SQL(" ORDER BY ? ?, ? ? LIMIT ?)", time, order, id, order, span->limit));
}

static void collect_entry(void *runs, const str_t *cells, size_t)
{
    const entry_t entry = {cell_i64(cells[1]), cell_u64(cells[2])};

    buf_add((buf_t *)runs + cell_u64(cells[0]), STR_OF(entry));
}

static int newest_first(const void *left, const void *right)
{
    return entry_compare(*(const entry_t *)right, *(const entry_t *)left);
}

bool timeline_load(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                   str_t *values)
{
    buf_t *runs = ARENA_NEW(&task->arena, buf_t, count);
    sql_t sql = sql_new(&task->arena);

    for (size_t i = 0; i < count; i++) {
        const span_t *span = keys[i].name.len > 0 ? (const span_t *)keys[i].name.ptr : &head_span;

        runs[i].arena = &task->arena;
        add_select(&sql, kind->context, i, keys[i].id, span);
        if (i + 1 == count || (i + 1) % OWNERS_A_STATEMENT == 0) {
            if (!db_scan(task, collect_entry, runs, SQL("?", &sql))) {
                return false;
            }
            sql.text.len = 0;
        }
    }

    /* A union promises no order. */
    for (size_t i = 0; i < count; i++) {
        values[i] = buf_str(&runs[i]);
        if (runs[i].len > 0) {
            qsort(runs[i].ptr, runs[i].len / sizeof(entry_t), sizeof(entry_t), newest_first);
        }
    }
    return true;
}

bool slice_offer(slice_t *slice, const span_t *span, entry_t entry)
{
    size_t place = slice->count;

    while (place > 0 && span_precedes(span, entry, slice->entries[place - 1])) {
        place--;
    }
    if (place == span->limit) {
        return false;
    }
    if (place == 0 || entry_compare(entry, slice->entries[place - 1]) != 0) {
        slice->count = MIN(slice->count + 1, span->limit);
        memmove(&slice->entries[place + 1], &slice->entries[place],
                (slice->count - place - 1) * sizeof(entry));
        slice->entries[place] = entry;
    }
    return true;
}

static void merge(slice_t *slice, const span_t *span, run_t run)
{
    for (size_t i = 0; i < run.count; i++) {
        const entry_t entry = run.at[span->direction < 0 ? i : run.count - 1 - i];

        if (span_precedes(span, span->from, entry) && !slice_offer(slice, span, entry)) {
            return;
        }
    }
}

/* Whether what lies under a head could belong in the slice as it stands. */
static bool needs_more_than(run_t head, const span_t *span, const slice_t *slice)
{
    if (head.count < HEAD_SIZE) {
        return false;
    }

    const entry_t oldest = head.at[head.count - 1];

    if (span->direction > 0) {
        return entry_compare(oldest, span->from) > 0;
    }
    return slice->count < span->limit ||
           entry_compare(oldest, slice->entries[slice->count - 1]) > 0;
}

/* cache_get(), or a kind's loader. */
typedef bool stretch_getter_t(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                              size_t count, str_t *values);

static bool merge_stretches(task_t *task, stretch_getter_t *get, const cache_kind_t *kind,
                            ids_t owners, const span_t *span, slice_t *slice)
{
    cache_key_t *keys = ARENA_NEW(&task->arena, cache_key_t, owners.count);
    str_t *stretches = ARENA_NEW(&task->arena, str_t, owners.count);

    for (size_t i = 0; i < owners.count; i++) {
        keys[i] = (cache_key_t){owners.at[i], str_hash(STR_OF(*span), 0), STR_OF(*span)};
    }
    if (!get(task, kind, keys, owners.count, stretches)) {
        return false;
    }
    for (size_t i = 0; i < owners.count; i++) {
        merge(slice, span, run_from(stretches[i]));
    }
    return true;
}

slice_t slice_empty(task_t *task, const span_t *span)
{
    return (slice_t){.entries = arena_alloc(&task->arena, span->limit * sizeof(entry_t)),
                     .reached = span->from,
                     .ended = true};
}

static void end_slice(slice_t *slice, const span_t *span)
{
    slice->ended = slice->count < span->limit;
    slice->reached = slice->count > 0 ? slice->entries[slice->count - 1] : span->from;
}

bool timeline_read(task_t *task, const timeline_t *timeline, ids_t owners, const span_t *span,
                   slice_t *slice)
{
    if (timeline->head.load == nullptr) {
        return timeline_read_uncached(task, timeline, owners, span, slice);
    }

    const str_t *heads = cache_get_ids(task, &timeline->head, owners);
    ids_t deeper = {};

    *slice = slice_empty(task, span);
    if (heads == nullptr) {
        return false;
    }

    for (size_t i = 0; i < owners.count; i++) {
        merge(slice, span, run_from(heads[i]));
    }
    for (size_t i = 0; i < owners.count; i++) {
        if (needs_more_than(run_from(heads[i]), span, slice)) {
            ids_add(&task->arena, &deeper, owners.at[i]);
        }
    }
    if (deeper.count > 0 &&
        !merge_stretches(task, cache_get, &timeline->stretch, deeper, span, slice)) {
        return false;
    }

    end_slice(slice, span);
    return true;
}

bool timeline_read_uncached(task_t *task, const timeline_t *timeline, ids_t owners,
                            const span_t *span, slice_t *slice)
{
    *slice = slice_empty(task, span);
    if (!merge_stretches(task, timeline_load, &(cache_kind_t){.context = timeline}, owners, span,
                         slice)) {
        return false;
    }
    end_slice(slice, span);
    return true;
}

/* Beyond where an unended slice has reached, its own entries are not known. */
void slice_absorb(slice_t *slice, const span_t *span, const slice_t *other)
{
    for (size_t i = 0; i < other->count; i++) {
        if (slice->ended || span_precedes(span, other->entries[i], slice->reached)) {
            slice_offer(slice, span, other->entries[i]);
        }
    }
    slice->ended = slice->ended && slice->count < span->limit;
    slice->reached = slice->count > 0 ? slice->entries[slice->count - 1] : slice->reached;
}

ids_t slice_ids(task_t *task, const slice_t *slice)
{
    const ids_t ids = {.at = ARENA_NEW(&task->arena, uint64_t, slice->count),
                       .count = slice->count};

    for (size_t i = 0; i < slice->count; i++) {
        ids.at[i] = slice->entries[i].id;
    }
    return ids;
}
