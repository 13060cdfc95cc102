#include "entity/liked.h"

#include "entity/relation.h"

/*
 * A like is never older than its item. So the viewer's newest likes, which are one cached record,
 * settle every item made since the oldest of them. Only an older item costs a key of its own.
 */
constexpr int RECENT_LIKES = 256;

/* The time from which the record is whole, then the liked ids, sorted. */
static bool load_recent(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                        str_t *values)
{
    buf_t record = {.arena = &task->arena};
    ids_t items = {};
    rows_t rows;

    ENSURE(count == 1);
    if (!db_select(
            task, &rows,
            SQL("SELECT target, created_at FROM likes FORCE INDEX (by_actor) WHERE actor = ? "
                "ORDER BY created_at DESC LIMIT ?",
                keys[0].id, RECENT_LIKES))) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        ids_add(&task->arena, &items, cell_u64(rows_at(&rows, i)[0]));
    }

    /* The margin covers hosts whose clocks disagree. */
    const usec_t whole_from =
        rows.count < RECENT_LIKES ? 0 : cell_i64(rows_at(&rows, rows.count - 1)[1]) + HOUR;

    ids_sort_unique(&items);
    buf_add(&record, STR_OF(whole_from));
    buf_add(&record, ids_bytes(items));
    values[0] = buf_str(&record);
    return true;
}

static const cache_kind_t recent_kind = {
    .name = "recent likes",
    .outdated_with = &likes.by_actor.head,
    .load = load_recent,
};

/* The keys are (viewer, item), so they are sorted by item. */
static bool load_pairs(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                       str_t *values)
{
    ids_t items = {};
    ids_t liked;

    for (size_t i = 0; i < count; i++) {
        ids_add(&task->arena, &items, keys[i].other);
    }
    if (!db_select_ids(task, &liked,
                       SQL("SELECT target FROM likes FORCE INDEX (PRIMARY) "
                           "WHERE target IN (?) AND actor = ?",
                           items, keys[0].id))) {
        return false;
    }
    for (size_t i = 0; i < liked.count; i++) {
        values[ids_find(items, liked.at[i])] = STR("1");
    }
    return true;
}

static const cache_kind_t pair_kind = {
    .name = "like",
    .local_only = true,
    .outdated_with = &likes.by_actor.head,
    .load = load_pairs,
};

bool *liked_flags(task_t *task, uint64_t user, const seen_item_t *items, size_t count)
{
    bool *flags = ARENA_NEW(&task->arena, bool, count);
    cache_key_t *pairs = ARENA_NEW(&task->arena, cache_key_t, count);
    bool any_pair = false;
    str_t recent;

    if (user == 0 || count == 0) {
        return flags;
    }
    if (!cache_get(task, &recent_kind, &(cache_key_t){.id = user}, 1, &recent)) {
        return nullptr;
    }

    const ids_t numbers = ids_from_bytes(recent);
    const ids_t liked = {.at = numbers.at + 1, .count = numbers.count - 1};

    for (size_t i = 0; i < count; i++) {
        const item_t *item = items[i].item;

        flags[i] = item != nullptr && ids_contain(liked, item->id);
        if (item != nullptr && !flags[i] && item->created_at < (usec_t)numbers.at[0]) {
            pairs[i] = (cache_key_t){.id = user, .other = item->id};
            any_pair = true;
        }
    }

    str_t *found = ARENA_NEW(&task->arena, str_t, count);

    if (any_pair && !cache_get(task, &pair_kind, pairs, count, found)) {
        return nullptr;
    }
    for (size_t i = 0; i < count; i++) {
        flags[i] |= found[i].len > 0;
    }
    return flags;
}
