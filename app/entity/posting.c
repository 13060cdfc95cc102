#include "entity/posting.h"

#include "entity/group.h"
#include "entity/user.h"

/* Real ids are far above these. */
static uint64_t shards[] = {1, 2, 3, 4, 5, 6, 7, 8};

const timeline_t postings = {
    .table = "postings",
    .index = "PRIMARY",
    .owner = "source",
    .time = "published_at",
    .id = "item_id",
    TIMELINE_CACHES(postings, "postings"),
};

ids_t posting_everything(void)
{
    return (ids_t){.at = shards, .count = COUNT_OF(shards)};
}

static bool load_latest(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                        str_t *values)
{
    const ids_t ids = cache_key_ids(task, keys, count);
    usec_t *times = ARENA_NEW(&task->arena, usec_t, count);

    for (size_t first = 0; first < count; first += SQL_IDS_A_STATEMENT) {
        const ids_t some = sql_ids_from(ids, first);
        rows_t rows;

        if (!db_select(
                task, &rows,
                SQL("SELECT id, last_item_at FROM users WHERE id IN (?) AND last_item_at > 0 UNION "
                    "ALL "
                    "SELECT id, last_item_at FROM user_groups WHERE id IN (?) AND last_item_at > 0",
                    some, some))) {
            return false;
        }
        for (size_t i = 0; i < rows.count; i++) {
            const ptrdiff_t at = ids_find(ids, cell_u64(rows_at(&rows, i)[0]));

            times[at] = cell_i64(rows_at(&rows, i)[1]);
            values[at] = STR_OF(times[at]);
        }
    }
    return true;
}

static const cache_kind_t latest_kind = {.name = "last item", .load = load_latest};

usec_t *posting_latest(task_t *task, ids_t sources)
{
    const str_t *values = cache_get_ids(task, &latest_kind, sources);
    usec_t *times = arena_alloc(&task->arena, sources.count * sizeof(*times));

    for (size_t i = 0; values != nullptr && i < sources.count; i++) {
        times[i] = values[i].len == sizeof(usec_t) ? *(const usec_t *)values[i].ptr : 0;
    }
    return values != nullptr ? times : nullptr;
}

void posting_outdate(task_t *task, uint64_t source)
{
    timeline_outdate(task, &postings, source);
    cache_outdate(task, &latest_kind, source);
}

typedef struct {
    task_t *task;
    bool adding;
    usec_t common_time; /* of items that are added, if all have the same; or 0 */
    sql_t rows;
    ids_t authors; /* once for each published item */
    ids_t groups;
    ids_t public_items;
} change_t;

static void add_row(change_t *change, uint64_t source, usec_t time, uint64_t item)
{
    if (change->adding) {
        sql_join(&change->rows, ",", SQL("(?,?,?)", source, time, item));
    } else {
        sql_join(&change->rows, " OR ",
                 SQL("(source = ? AND published_at = ? AND item_id = ?)", source, time, item));
    }
    timeline_outdate(change->task, &postings, source);
}

static void add_item(change_t *change, const item_t *item)
{
    if (item->state != ITEM_PUBLISHED) {
        add_row(change, posting_drafts_of(item->author_id), item->created_at, item->id);
        return;
    }

    add_row(change, item->author_id, item->published_at, item->id);
    ids_add(&change->task->arena, &change->authors, item->author_id);
    if (item->group_id != 0) {
        add_row(change, item->group_id, item->published_at, item->id);
        ids_add(&change->task->arena, &change->groups, item->group_id);
    }
    if (item->visibility == VISIBILITY_PUBLIC) {
        add_row(change, shards[item->id % COUNT_OF(shards)], item->published_at, item->id);
        ids_add(&change->task->arena, &change->public_items, item->id);
    }
}

static void update_owner(const change_t *change, const char *table, uint64_t owner, size_t items)
{
    db_queue(change->task,
             SQL("UPDATE ? SET item_count = item_count + ?, last_item_at = COALESCE("
                 "(SELECT MAX(published_at) FROM postings WHERE source = ?), 0) WHERE id = ?",
                 sql_raw(table), (int64_t)items * (change->adding ? 1 : -1), owner, owner));
}

/* Posts that commit together mostly have one time and an author each, and then one statement. */
static void update_owners(const change_t *change, const entity_t *counts, ids_t owners)
{
    task_t *task = change->task;
    ids_t alike = {};

    ids_sort(&owners);
    for (size_t first = 0, end = 0; first < owners.count; first = end) {
        const uint64_t owner = owners.at[first];

        while (end < owners.count && owners.at[end] == owner) {
            end++;
        }
        if (change->common_time != 0 && end - first == 1) {
            ids_add(&task->arena, &alike, owner);
        } else {
            update_owner(change, counts->table, owner, end - first);
        }
        entity_outdate(task, counts, owner);
        posting_outdate(task, owner);
    }

    if (alike.count > 0) {
        db_queue(task, SQL("UPDATE ? SET item_count = item_count + 1, "
                           "last_item_at = GREATEST(last_item_at, ?) WHERE id IN (?)",
                           sql_raw(counts->table), change->common_time, alike));
    }
}

static void apply(task_t *task, const item_t *items, size_t count, bool adding)
{
    change_t change = {.task = task, .adding = adding, .rows = sql_new(&task->arena)};

    if (count == 0) {
        return;
    }

    change.common_time = adding ? items[0].published_at : 0;
    for (size_t i = 0; i < count; i++) {
        add_item(&change, &items[i]);
        if (items[i].published_at != change.common_time) {
            change.common_time = 0;
        }
    }

    db_queue(task, adding ? SQL("INSERT INTO postings (source, published_at, item_id) VALUES ?",
                                &change.rows)
                          : SQL("DELETE FROM postings WHERE ?", &change.rows));
    update_owners(&change, &user_counts_entity, change.authors);
    update_owners(&change, &group_counts_entity, change.groups);
    if (!adding) {
        cache_withdraw(task, change.public_items);
    }
}

void posting_add(task_t *task, const item_t *items, size_t count)
{
    apply(task, items, count, true);
}

void posting_remove(task_t *task, const item_t *items, size_t count)
{
    apply(task, items, count, false);
}
