#include "push/automatic/sift.h"

#include "push/job/subject.h"
#include "push/lookup.h"

constexpr int FEW_FOLLOWERS = 100; /* of more, one is taken to have a device */

typedef struct {
    task_t *task;
    notice_t *notices;
    size_t count;

    ids_t with_devices; /* users; sorted */
    ids_t followed;     /* authors with a follower who has a device; sorted */
    lookup_t edges;     /* the follows and likes that still exist, by edge_key_t */
    ids_t sent;         /* causes; sorted */
    lookup_t taken;     /* the causes of the notices kept so far */
} sieve_t;

typedef struct {
    uint64_t actor;
    uint64_t target;
} edge_key_t;

static void keep(sieve_t *sieve, bool (*passes)(sieve_t *, const notice_t *))
{
    size_t kept = 0;

    for (size_t i = 0; i < sieve->count; i++) {
        if (passes(sieve, &sieve->notices[i])) {
            sieve->notices[kept++] = sieve->notices[i];
        }
    }
    sieve->count = kept;
}

static bool reaches_anyone(sieve_t *sieve, const notice_t *notice)
{
    const audience_t *audience = &notice->audience;
    bool any = audience->kind == AUDIENCE_GROUP || audience->also_group != 0 ||
               ids_contain(sieve->followed, audience->source);

    for (size_t i = 0; i < audience->listed; i++) {
        any |= ids_contain(sieve->with_devices, audience->entries[i].owner);
    }
    return any;
}

/* A job for nobody would cost as much as any other, and most authors have few followers. */
static bool keep_reachable(sieve_t *sieve)
{
    task_t *task = sieve->task;
    ids_t users = {};
    ids_t authors = {};

    for (const notice_t *each = sieve->notices; each < sieve->notices + sieve->count; each++) {
        for (size_t i = 0; i < each->audience.listed; i++) {
            ids_add(&task->arena, &users, each->audience.entries[i].owner);
        }
        if (each->audience.kind == AUDIENCE_FOLLOWERS) {
            ids_add(&task->arena, &authors, each->audience.source);
        }
    }
    ids_sort_unique(&users);

    const bool ok =
        (users.count == 0 ||
         db_select_ids(
             task, &sieve->with_devices,
             SQL("SELECT DISTINCT owner FROM devices WHERE owner IN (?) ORDER BY owner", users))) &&
        (authors.count == 0 ||
         db_select_ids(task, &sieve->followed,
                       SQL("SELECT id FROM users u WHERE id IN (?) AND (follower_count > ? OR "
                           "(SELECT 1 FROM follows f FORCE INDEX (PRIMARY) STRAIGHT_JOIN devices d "
                           "ON d.owner = f.actor WHERE f.target = u.id LIMIT 1) IS NOT NULL) "
                           "ORDER BY id",
                           authors, FEW_FOLLOWERS)));

    keep(sieve, reaches_anyone);
    return ok;
}

static void take_edge(void *edges, const str_t *cells, size_t)
{
    const edge_key_t key = {cell_u64(cells[0]), cell_u64(cells[1])};

    lookup_put(edges, str_copy(((lookup_t *)edges)->arena, STR_OF(key)), edges);
}

static bool load_edges(sieve_t *sieve, notice_kind_t kind, const char *table)
{
    sql_t pairs = sql_new(&sieve->task->arena);

    for (const notice_t *each = sieve->notices; each < sieve->notices + sieve->count; each++) {
        if (each->kind == kind) {
            sql_join(&pairs, ",", SQL("(?,?)", each->subject, each->actor));
        }
    }
    return sql_is_empty(&pairs) || db_scan(sieve->task, take_edge, &sieve->edges,
                                           SQL("SELECT actor, target FROM ? FORCE INDEX (PRIMARY) "
                                               "WHERE (target, actor) IN (?)",
                                               sql_raw(table), &pairs));
}

static bool still_holds(sieve_t *sieve, const notice_t *notice)
{
    const edge_key_t edge = {notice->actor, notice->subject};

    return (notice->kind != NOTICE_LIKE && notice->kind != NOTICE_FOLLOW) ||
           lookup_get(&sieve->edges, STR_OF(edge)) != nullptr;
}

static bool keep_standing(sieve_t *sieve)
{
    const bool ok =
        load_edges(sieve, NOTICE_LIKE, "likes") && load_edges(sieve, NOTICE_FOLLOW, "follows");

    keep(sieve, still_holds);
    return ok;
}

/* An item can go live again. Its category's `host_interval` limits that. */
static bool is_first(sieve_t *sieve, const notice_t *notice)
{
    const uint64_t cause = notice_cause(notice->kind, notice->actor, notice->subject);

    if (lookup_get(&sieve->taken, STR_OF(cause)) != nullptr ||
        (ids_contain(sieve->sent, cause) && notice->kind != NOTICE_LIVE)) {
        return false;
    }
    lookup_put(&sieve->taken, str_copy(&sieve->task->arena, STR_OF(cause)), sieve);
    return true;
}

static bool keep_unsent(sieve_t *sieve)
{
    ids_t causes = {};

    for (const notice_t *each = sieve->notices; each < sieve->notices + sieve->count; each++) {
        ids_add(&sieve->task->arena, &causes, notice_cause(each->kind, each->actor, each->subject));
    }

    const bool ok = causes.count == 0 || subject_find_causes(sieve->task, causes, &sieve->sent);

    keep(sieve, is_first);
    return ok;
}

bool sift_notices(task_t *task, notice_t *notices, size_t *count)
{
    sieve_t sieve = {task, notices, *count, .edges.arena = &task->arena,
                     .taken.arena = &task->arena};
    const bool ok = keep_reachable(&sieve) && keep_standing(&sieve) && keep_unsent(&sieve);

    *count = sieve.count;
    return ok;
}
