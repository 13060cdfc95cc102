#include "entity/relation.h"

#include <stdlib.h>

#include "entity/circle.h"
#include "entity/settings.h"
#include "entity/user.h"

constexpr int CLEAR_BATCH = 500;

/* What a row of the look-up tells. */
typedef enum {
    FACT_USER,
    FACT_TARGET,
    FACT_EDGE,
    FACT_BLOCK,
} fact_t;

/* A distinct (actor, target) of the batch. */
typedef struct {
    uint64_t actor;
    uint64_t target;
    usec_t created_at;
    bool stored;
    bool present; /* after the edges so far */
    bool blocked;
} pair_t;

/* Distinct ids, and what is known of each. */
typedef struct {
    ids_t ids;
    bool *exists;
    int64_t *counts; /* of a user's edges as the actor */
} ends_t;

typedef struct {
    task_t *task;
    const relation_t *relation;
    unsigned options;
    pair_t *pairs; /* sorted */
    size_t pair_count;
    ends_t users;
    ends_t others; /* the targets, unless they are users */
} batch_t;

static int compare_pairs(const void *left, const void *right)
{
    const pair_t *a = left;
    const pair_t *b = right;

    return a->target != b->target ? COMPARE(a->target, b->target) : COMPARE(a->actor, b->actor);
}

static pair_t *find_pair(const batch_t *batch, uint64_t actor, uint64_t target)
{
    return bsearch(&(pair_t){.actor = actor, .target = target}, batch->pairs, batch->pair_count,
                   sizeof(pair_t), compare_pairs);
}

static ends_t *targets_of(batch_t *batch)
{
    return batch->relation->target == &user_entity ? &batch->users : &batch->others;
}

static void finish_ends(arena_t *arena, ends_t *ends)
{
    ids_sort_unique(&ends->ids);
    ends->exists = ARENA_NEW(arena, bool, ends->ids.count);
    ends->counts = ARENA_NEW(arena, int64_t, ends->ids.count);
}

static void gather(batch_t *batch, const edge_t *edges, size_t count)
{
    arena_t *arena = &batch->task->arena;

    batch->pairs = ARENA_NEW(arena, pair_t, count);
    for (size_t i = 0; i < count; i++) {
        batch->pairs[i] = (pair_t){.actor = edges[i].actor, .target = edges[i].target};
        ids_add(arena, &batch->users.ids, edges[i].actor);
        ids_add(arena, &targets_of(batch)->ids, edges[i].target);
    }

    qsort(batch->pairs, count, sizeof(pair_t), compare_pairs);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_pairs(&batch->pairs[i], &batch->pairs[i - 1]) != 0) {
            batch->pairs[batch->pair_count++] = batch->pairs[i];
        }
    }
    finish_ends(arena, &batch->users);
    finish_ends(arena, &batch->others);
}

static sql_t list_pairs(const batch_t *batch)
{
    sql_t list = sql_new(&batch->task->arena);

    for (const pair_t *pair = batch->pairs; pair < batch->pairs + batch->pair_count; pair++) {
        sql_join(&list, ",", SQL("(?,?)", pair->target, pair->actor));
    }
    return list;
}

static void bar(const batch_t *batch, uint64_t actor, uint64_t target)
{
    pair_t *pair = find_pair(batch, actor, target);

    if (pair != nullptr) {
        pair->blocked = true;
    }
}

static void note_fact(void *arg, const str_t *cells, size_t)
{
    batch_t *batch = arg;
    const fact_t fact = (fact_t)cell_u64(cells[0]);
    const uint64_t first = cell_u64(cells[1]);
    const uint64_t second = cell_u64(cells[2]);

    if (fact == FACT_EDGE) {
        pair_t *pair = find_pair(batch, first, second);

        pair->stored = pair->present = true;
    } else if (fact == FACT_BLOCK) {
        bar(batch, first, second);
        bar(batch, second, first);
    } else {
        ends_t *ends = fact == FACT_USER ? &batch->users : &batch->others;
        const ptrdiff_t place = ids_find(ends->ids, first);

        ends->exists[place] = cell_u64(cells[3]) != 0;
        ends->counts[place] = cell_i64(cells[2]);
    }
}

static void add_lock(sql_t *sql, fact_t fact, const entity_t *entity, const char *counter,
                     sql_arg_t exists, ids_t ids)
{
    sql_add(sql, SQL("SELECT ?, id, ?, ? FROM ? FORCE INDEX (PRIMARY) WHERE id IN (?) "
                     "ORDER BY id FOR UPDATE;",
                     fact, sql_raw(counter != nullptr ? counter : "0"), exists,
                     sql_raw(entity->table), ids));
}

/*
 * Locking both ends keeps them from being deleted under a new edge, and stands in for the gap lock
 * that an absent edge would need. All statements go in one round trip.
 */
static bool lock_and_look(batch_t *batch, bool any_wanted)
{
    task_t *task = batch->task;
    const relation_t *relation = batch->relation;
    const sql_t pairs = list_pairs(batch);
    sql_t sql = sql_new(&task->arena);

    add_lock(&sql, FACT_USER, &user_entity, relation->actor_count.column,
             sql_raw(batch->options & RELATION_UNBANNED ? USER_IS_ACTIVE : USER_EXISTS),
             batch->users.ids);
    if (batch->others.ids.count > 0) {
        add_lock(&sql, FACT_TARGET, relation->target, nullptr, entity_condition(relation->target),
                 batch->others.ids);
    }
    if (relation->barred_by_block && any_wanted) {
        sql_add(&sql, SQL("SELECT ?, actor, target FROM blocks FORCE INDEX (by_actor) WHERE actor "
                          "IN (?) AND target IN (?);",
                          FACT_BLOCK, batch->users.ids, batch->users.ids));
    }
    return db_scan(task, note_fact, batch,
                   SQL("? SELECT ?, actor, target FROM ? FORCE INDEX (PRIMARY) "
                       "WHERE (target, actor) IN (?)",
                       &sql, FACT_EDGE, sql_raw(relation->table), &pairs));
}

static edge_outcome_t decide(batch_t *batch, const edge_t *edge)
{
    pair_t *pair = find_pair(batch, edge->actor, edge->target);
    const ends_t *targets = targets_of(batch);
    const ptrdiff_t actor = ids_find(batch->users.ids, edge->actor);

    if (edge->wanted && (edge->actor == edge->target || !batch->users.exists[actor] ||
                         !targets->exists[ids_find(targets->ids, edge->target)])) {
        return EDGE_NO_END;
    }
    if (edge->wanted == pair->present) {
        return EDGE_UNCHANGED;
    }
    if (edge->wanted && pair->blocked) {
        return EDGE_BLOCKED;
    }
    if (edge->wanted && !(batch->options & RELATION_UNLIMITED) &&
        batch->relation->actor_count.column != nullptr &&
        batch->users.counts[actor] >= content_settings.max_following) {
        return EDGE_AT_LIMIT;
    }

    pair->present = edge->wanted;
    pair->created_at = edge->created_at;
    batch->users.counts[actor] += edge->wanted ? 1 : -1;
    return EDGE_CHANGED;
}

static void announce(const batch_t *batch, const pair_t *pair)
{
    task_t *task = batch->task;
    const relation_t *relation = batch->relation;
    const event_type_t type = pair->present ? relation->added : relation->removed;

    timeline_outdate(task, &relation->by_actor, pair->actor);
    timeline_outdate(task, &relation->by_target, pair->target);
    if (relation->in_actor_circle) {
        circle_outdate(task, pair->actor);
    }
    if (relation->in_target_circle) {
        circle_outdate(task, pair->target);
    }
    if (type != 0 && !(pair->present && (batch->options & RELATION_SILENT))) {
        event_record(task, (event_t){.type = type, .actor = pair->actor, .subject = pair->target});
    }
}

static void queue_insert(const batch_t *batch, const pair_t *pairs, size_t count)
{
    task_t *task = batch->task;
    const usec_t now = batch->options & RELATION_SILENT ? clock_now() : txn_now(task);
    sql_t rows = sql_new(&task->arena);

    for (const pair_t *pair = pairs; pair < pairs + count; pair++) {
        sql_join(&rows, ",",
                 SQL("(?,?,?)", pair->actor, pair->target,
                     pair->created_at != 0 ? pair->created_at : now));
    }
    db_queue(task, SQL("INSERT INTO ? (actor, target, created_at) VALUES ?",
                       sql_raw(batch->relation->table), &rows));
}

/*
 * The pairs are sorted. MariaDB scans the table to delete by a list of one pair, hence the OR. Left
 * to weigh three indexes for that, it plans for longer than it deletes.
 */
static void queue_delete(const batch_t *batch, const pair_t *pairs, size_t count)
{
    arena_t *arena = &batch->task->arena;
    const sql_arg_t table = sql_raw(batch->relation->table);
    sql_t any = sql_new(arena);
    ids_t actors = {};

    for (size_t i = 0; i < count; i++) {
        ids_add(arena, &actors, pairs[i].actor);
        if (i + 1 == count || pairs[i + 1].target != pairs[i].target) {
            sql_join(&any, " OR ", SQL("(target = ? AND actor IN (?))", pairs[i].target, actors));
            actors.count = 0;
        }
    }
    db_queue(batch->task, SQL("DELETE ? FROM ? FORCE INDEX (PRIMARY) WHERE ?", table, table, &any));
}

static void write_changes(const batch_t *batch, bool adding)
{
    task_t *task = batch->task;
    const relation_t *relation = batch->relation;
    pair_t *changed = ARENA_NEW(&task->arena, pair_t, batch->pair_count);
    ids_t actors = {};
    ids_t targets = {};

    for (const pair_t *pair = batch->pairs; pair < batch->pairs + batch->pair_count; pair++) {
        if (pair->present != pair->stored && pair->present == adding) {
            changed[actors.count] = *pair;
            ids_add(&task->arena, &actors, pair->actor);
            ids_add(&task->arena, &targets, pair->target);
            announce(batch, pair);
        }
    }
    if (actors.count == 0) {
        return;
    }

    (adding ? queue_insert : queue_delete)(batch, changed, actors.count);
    if (relation->actor_count.column != nullptr) {
        counter_add(task, &relation->actor_count, actors, adding ? 1 : -1);
    }
    if (relation->target_count.column != nullptr) {
        counter_add(task, &relation->target_count, targets, adding ? 1 : -1);
    }
}

bool relation_apply(task_t *task, const relation_t *relation, edge_t *edges, size_t count,
                    unsigned options)
{
    batch_t batch = {.task = task, .relation = relation, .options = options};
    bool any_wanted = false;

    if (count == 0) {
        return true;
    }
    for (size_t i = 0; i < count; i++) {
        any_wanted |= edges[i].wanted;
    }

    gather(&batch, edges, count);
    if (!lock_and_look(&batch, any_wanted)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        edges[i].outcome = decide(&batch, &edges[i]);
    }

    write_changes(&batch, false);
    write_changes(&batch, true);
    return true;
}

bool relation_remove_rows(task_t *task, const relation_t *relation, const rows_t *rows)
{
    edge_t *edges = ARENA_NEW(&task->arena, edge_t, rows->count);

    for (size_t i = 0; i < rows->count; i++) {
        edges[i].actor = cell_u64(rows_at(rows, i)[0]);
        edges[i].target = cell_u64(rows_at(rows, i)[1]);
    }
    return relation_apply(task, relation, edges, rows->count, 0);
}

static bool clear(task_t *task, const relation_t *relation, const char *column, ids_t values,
                  bool *more)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT actor, target FROM ? WHERE ? IN (?) LIMIT ?",
                       sql_raw(relation->table), sql_raw(column), values, CLEAR_BATCH))) {
        return false;
    }
    *more = rows.count > 0;
    return relation_remove_rows(task, relation, &rows);
}

bool relation_clear_actor(task_t *task, const relation_t *relation, uint64_t actor, bool *more)
{
    return clear(task, relation, "actor", IDS_ONE(actor), more);
}

bool relation_clear_targets(task_t *task, const relation_t *relation, ids_t targets, bool *more)
{
    return clear(task, relation, "target", targets, more);
}
