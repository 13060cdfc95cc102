#include "entity/circle.h"

#include "store/db.h"

/* A user chooses how many to follow or block, within a limit, but not by how many to be blocked. */
constexpr int BLOCKERS_HELD = 1000;

/* A record is `unlisted_blockers_of`, the length of each list, and then the lists. */
typedef enum {
    FOLLOWING,
    GROUPS,
    BLOCKED,
    MUTED,
    LISTS,
    BLOCKERS = LISTS, /* which are stored among the blocked */
} list_kind_t;

typedef struct {
    arena_t *arena;
    ids_t lists[LISTS];
    size_t blockers;
} collector_t;

static void collect_tie(void *arg, const str_t *cells, size_t)
{
    collector_t *collector = arg;
    const list_kind_t kind = (list_kind_t)cell_u64(cells[0]);

    collector->blockers += kind == BLOCKERS;
    ids_add(collector->arena, &collector->lists[kind == BLOCKERS ? BLOCKED : kind],
            cell_u64(cells[1]));
}

static bool load_one(task_t *task, uint64_t user, str_t *value)
{
    collector_t collector = {.arena = &task->arena};
    buf_t record = {.arena = &task->arena};

    if (!db_scan(task, collect_tie, &collector,
                 SQL("SELECT ?, target FROM follows WHERE actor = ? "
                     "UNION ALL SELECT ?, target FROM members WHERE actor = ? "
                     "UNION ALL SELECT ?, target FROM blocks WHERE actor = ? "
                     "UNION ALL SELECT ?, target FROM mutes WHERE actor = ? "
                     "UNION ALL (SELECT ?, actor FROM blocks FORCE INDEX (by_target) "
                     "WHERE target = ? ORDER BY created_at DESC LIMIT ?)",
                     FOLLOWING, user, GROUPS, user, BLOCKED, user, MUTED, user, BLOCKERS, user,
                     BLOCKERS_HELD + 1))) {
        return false;
    }

    buf_add(&record, STR_OF((uint64_t){collector.blockers > BLOCKERS_HELD ? user : 0}));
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
static bool load(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                 str_t *values)
{
    ENSURE(count == 1);
    return load_one(task, keys[0].id, &values[0]);
}

static const cache_kind_t circle_kind = {.name = "circle", .version = 1, .load = load};

bool circle_get(task_t *task, uint64_t user, circle_t *circle)
{
    ids_t *const lists[LISTS] = {&circle->following, &circle->groups, &circle->blocked,
                                 &circle->muted};
    str_t value = {};

    *circle = (circle_t){};
    if (user == 0) {
        return true;
    }
    if (!cache_get(task, &circle_kind, &(cache_key_t){.id = user}, 1, &value)) {
        return false;
    }

    const ids_t numbers = ids_from_bytes(value);

    circle->unlisted_blockers_of = numbers.at[0];
    for (size_t i = 0, at = 1 + LISTS; i < LISTS; i++) {
        *lists[i] = (ids_t){.at = numbers.at + at, .count = numbers.at[1 + i]};
        at += lists[i]->count;
    }
    return true;
}

/* The keys are (user, other), so they are sorted by the other. */
static bool load_blockers(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                          str_t *values)
{
    ids_t others = {};
    ids_t blockers;

    for (size_t i = 0; i < count; i++) {
        ids_add(&task->arena, &others, keys[i].other);
    }
    if (!db_select_ids(task, &blockers,
                       SQL("SELECT actor FROM blocks FORCE INDEX (PRIMARY) "
                           "WHERE target = ? AND actor IN (?)",
                           keys[0].id, others))) {
        return false;
    }
    for (size_t i = 0; i < blockers.count; i++) {
        values[ids_find(others, blockers.at[i])] = STR("1");
    }
    return true;
}

static const cache_kind_t blocker_kind = {
    .name = "blocker",
    .local_only = true,
    .outdated_with = &circle_kind,
    .load = load_blockers,
};

bool circle_drop_blockers(task_t *task, const circle_t *circle, ids_t ids, const void **users)
{
    const uint64_t user = circle->unlisted_blockers_of;

    if (user == 0) {
        return true;
    }

    cache_key_t *pairs = ARENA_NEW(&task->arena, cache_key_t, ids.count);
    str_t *found = ARENA_NEW(&task->arena, str_t, ids.count);

    for (size_t i = 0; i < ids.count; i++) {
        if (users[i] != nullptr && ids.at[i] != user) {
            pairs[i] = (cache_key_t){.id = user, .other = ids.at[i]};
        }
    }
    if (!cache_get(task, &blocker_kind, pairs, ids.count, found)) {
        return false;
    }
    for (size_t i = 0; i < ids.count; i++) {
        users[i] = found[i].len > 0 ? nullptr : users[i];
    }
    return true;
}

void circle_outdate(task_t *task, uint64_t user)
{
    cache_outdate(task, &circle_kind, user);
}
