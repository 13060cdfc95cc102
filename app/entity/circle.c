#include "entity/circle.h"

#include "store/db.h"

/* A record is the length of each list, then the lists, in the order of circle_t. */
enum {
    LISTS = sizeof(circle_t) / sizeof(ids_t)
};

typedef struct {
    arena_t *arena;
    ids_t lists[LISTS];
} collector_t;

static void collect_tie(void *arg, const str_t *cells, size_t columns UNUSED)
{
    collector_t *collector = arg;

    ids_add(collector->arena, &collector->lists[cell_u64(cells[0])], cell_u64(cells[1]));
}

static bool load_one(task_t *task, uint64_t user, str_t *value)
{
    collector_t collector = {.arena = &task->arena};
    buf_t record = {.arena = &task->arena};

    if (!db_scan(task, collect_tie, &collector,
                 SQL("SELECT 0, target FROM follows WHERE actor = ? "
                     "UNION ALL SELECT 1, target FROM members WHERE actor = ? "
                     "UNION ALL SELECT 2, target FROM blocks WHERE actor = ? "
                     "UNION ALL SELECT 2, actor FROM blocks WHERE target = ? "
                     "UNION ALL SELECT 3, target FROM mutes WHERE actor = ?",
                     user, user, user, user, user))) {
        return false;
    }

    for (size_t i = 0; i < LISTS; i++) {
        ids_sort_unique(&collector.lists[i]);
        buf_add(&record, STR_OF((uint64_t){collector.lists[i].count}));
    }
    for (size_t i = 0; i < LISTS; i++) {
        buf_add(&record, ids_bytes(collector.lists[i]));
    }
    *value = buf_str(&record);
    return true;
}

/* A request has one viewer, so a batch is one key. */
static bool load(task_t *task, const cache_kind_t *kind UNUSED, const cache_key_t *keys,
                 size_t count, str_t *values)
{
    ENSURE(count == 1);
    return load_one(task, keys[0].id, &values[0]);
}

static const cache_kind_t circle_kind = {.name = "circle", .load = load};

bool circle_get(task_t *task, uint64_t user, circle_t *circle)
{
    ids_t *const lists[LISTS] = {&circle->following, &circle->groups, &circle->blocked,
                                 &circle->muted};
    str_t value = {0};

    *circle = (circle_t){0};
    if (user == 0) {
        return true;
    }
    if (!cache_get(task, &circle_kind, &(cache_key_t){.id = user}, 1, &value)) {
        return false;
    }

    const ids_t numbers = ids_from_bytes(value);

    for (size_t i = 0, at = LISTS; i < LISTS; at += numbers.at[i++]) {
        *lists[i] = (ids_t){.at = numbers.at + at, .count = numbers.at[i]};
    }
    return true;
}

void circle_outdate(task_t *task, uint64_t user)
{
    cache_outdate(task, &circle_kind, user);
}
