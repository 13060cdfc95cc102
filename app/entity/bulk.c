#include "entity/bulk.h"

#include <limits.h>

#include "base/text.h"
#include "entity/alias.h"
#include "entity/attachment.h"
#include "entity/group.h"
#include "entity/item_state.h"
#include "entity/posting.h"
#include "entity/relation.h"
#include "entity/user.h"
#include "entity/user_ref.h"
#include "store/id.h"

#define EXTERNAL_ID(owner, member) \
    FIELD(owner, member, TEXT), .flags = FIELD_REQUIRED, .check = external_id_check

static const field_t user_columns[] = {
    {EXTERNAL_ID(user_row_t, external_id)},
    {FIELD(user_row_t, name, TEXT), .max = USER_NAME_MAX},
    {FIELD(user_row_t, handle, TEXT), .max = HANDLE_MAX, .check = handle_check},
    {},
};

static const field_t follow_columns[] = {
    {EXTERNAL_ID(follow_row_t, follower)},
    {EXTERNAL_ID(follow_row_t, followee)},
    {FIELD(follow_row_t, created_at, TIME)},
    {},
};

static const field_t item_columns[] = {
    {EXTERNAL_ID(item_row_t, external_id)},
    {EXTERNAL_ID(item_row_t, author)},
    {FIELD(item_row_t, title, TEXT), .flags = FIELD_REQUIRED, .min = 1, .max = TITLE_MAX},
    {FIELD(item_row_t, body, TEXT), .max = ITEM_BODY_MAX},
    {FIELD(item_row_t, created_at, TIME)},
    {FIELD(item_row_t, group, ID)},
    {FIELD(item_row_t, visibility, CHOICE), .choices = item_visibility_names},
    {FIELD(item_row_t, url, TEXT), .max = URL_MAX, .check = url_check},
    {FIELD(item_row_t, media, TEXT), .max = PATH_MAX},
    {},
};

const shape_t user_row_shape = {.size = sizeof(user_row_t), .parts = {user_columns}};
const shape_t follow_row_shape = {.size = sizeof(follow_row_t), .parts = {follow_columns}};
const shape_t item_row_shape = {.size = sizeof(item_row_t), .parts = {item_columns}};

typedef struct {
    const shape_t *shape;
    const char *rows;
    size_t count;
    row_fault_t *faults;
    txn_body_t *put;
} batch_t;

static bool start_afresh(task_t *task, void *arg)
{
    const batch_t *batch = arg;

    memset(batch->faults, 0, batch->count * sizeof(*batch->faults));
    return batch->put(task, arg);
}

static bool run(task_t *task, const shape_t *shape, const void *rows, size_t count,
                row_fault_t *faults, txn_body_t *put)
{
    return count == 0 || txn_run(task, start_afresh, &(batch_t){shape, rows, count, faults, put});
}

static bool is_fine(const batch_t *batch, size_t row)
{
    return batch->faults[row].column == nullptr;
}

static str_t text_at(const batch_t *batch, size_t row, size_t member)
{
    return ((const value_t *)(batch->rows + row * batch->shape->size + member))->text;
}

/* Each row's user in this column, made if need be; 0 for rows at fault. Null on failure. */
static uint64_t *users_in(task_t *task, const batch_t *batch, size_t member)
{
    str_t *names = ARENA_NEW(&task->arena, str_t, batch->count);
    uint64_t *found = ARENA_NEW(&task->arena, uint64_t, batch->count);
    uint64_t *users = ARENA_NEW(&task->arena, uint64_t, batch->count);
    size_t count = 0;

    for (size_t row = 0; row < batch->count; row++) {
        if (is_fine(batch, row)) {
            names[count++] = text_at(batch, row, member);
        }
    }
    if (!alias_ensure_users(task, names, count, found)) {
        return nullptr;
    }
    for (size_t row = 0; row < batch->count; row++) {
        users[row] = is_fine(batch, row) ? *found++ : 0;
    }
    return users;
}

/* A time to come would pin the row to the top of its lists. */
static void check_time(const batch_t *batch, size_t row, const value_t *created_at)
{
    if (created_at->time > clock_now() + MINUTE) {
        batch->faults[row] = (row_fault_t){"created_at", "it is in the future"};
    }
}

/* Who holds each distinct text of a column. Texts are told apart by a hash under a random seed. */
typedef struct {
    uint64_t seed;
    ids_t hashes; /* sorted */
    uint64_t *holders;
} holders_t;

static uint64_t *holder_of(const holders_t *holders, str_t text)
{
    return &holders->holders[ids_find(holders->hashes, str_hash(text, holders->seed))];
}

static void note_holder(void *holders, const str_t *cells, size_t)
{
    *holder_of(holders, cells[1]) = cell_u64(cells[0]);
}

static bool find_holders(task_t *task, const char *table, const char *column, const str_t *texts,
                         size_t count, holders_t *holders)
{
    sql_t list = sql_new(&task->arena);

    *holders = (holders_t){.seed = crypto_random_below(UINT64_MAX),
                           .holders = ARENA_NEW(&task->arena, uint64_t, count)};
    for (size_t i = 0; i < count; i++) {
        if (texts[i].len > 0) {
            ids_add(&task->arena, &holders->hashes, str_hash(texts[i], holders->seed));
            sql_join(&list, ",", SQL("?", texts[i]));
        }
    }
    ids_sort_unique(&holders->hashes);
    return sql_is_empty(&list) || db_scan(task, note_holder, holders,
                                          SQL("SELECT id, ? FROM ? WHERE ? IN (?)", sql_raw(column),
                                              sql_raw(table), sql_raw(column), &list));
}

/* Equal rows must hash alike in every release, or a repeated import would undo users' own edits. */
static uint64_t row_hash(const user_row_t *row)
{
    return str_hash(row->name.text, str_hash(row->handle.text, 0));
}

static void update_user(task_t *task, uint64_t id, const user_row_t *row, str_t handle_key)
{
    db_queue(task, SQL("UPDATE users SET name = COALESCE(?, name), handle = COALESCE(?, handle), "
                       "handle_key = COALESCE(?, handle_key), imported = ? WHERE id = ?",
                       sql_or_null(row->name.text), sql_or_null(row->handle.text),
                       sql_or_null(handle_key), row_hash(row), id));
    entity_outdate(task, &user_entity, id);
}

/* Locks users, and gives for each of `sorted` the hash of the row that was last imported. */
static uint64_t *last_imported(task_t *task, ids_t sorted)
{
    uint64_t *hashes = ARENA_NEW(&task->arena, uint64_t, sorted.count);
    rows_t rows;

    if (!db_select(
            task, &rows,
            SQL("SELECT id, imported FROM users WHERE id IN (?) ORDER BY id FOR UPDATE", sorted))) {
        return nullptr;
    }
    for (size_t i = 0; i < rows.count; i++) {
        hashes[ids_find(sorted, cell_u64(rows_at(&rows, i)[0]))] = cell_u64(rows_at(&rows, i)[1]);
    }
    return hashes;
}

/* Before any user is made, so that a refused row leaves none behind. */
static bool check_handles(task_t *task, const batch_t *batch, const str_t *keys)
{
    const user_row_t *rows = (const user_row_t *)batch->rows;
    str_t *names = ARENA_NEW(&task->arena, str_t, batch->count);
    str_t *refs = ARENA_NEW(&task->arena, str_t, batch->count);
    uint64_t *known = ARENA_NEW(&task->arena, uint64_t, batch->count);
    holders_t handles;

    for (size_t i = 0; i < batch->count; i++) {
        names[i] = rows[i].external_id.text;
        refs[i] = str_printf(&task->arena, EXTERNAL_PREFIX "%.*s", STR_ARG(names[i]));
    }
    if (!user_ref_resolve_all(task, refs, batch->count, known) ||
        !alias_find_users(task, names, batch->count, known) ||
        !find_holders(task, "users", "handle_key", keys, batch->count, &handles)) {
        return false;
    }

    for (size_t i = 0; i < batch->count; i++) {
        /* A user who is still to be made stands under a hash. */
        const uint64_t user = known[i] != 0 ? known[i] : str_hash(refs[i], handles.seed);
        uint64_t *holder = keys[i].len > 0 ? holder_of(&handles, keys[i]) : &(uint64_t){};

        if (*holder != 0 && *holder != user) {
            batch->faults[i] = (row_fault_t){"handle", "another user has this handle"};
        } else {
            *holder = user;
        }
    }
    return true;
}

static bool put_users(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    const user_row_t *rows = (const user_row_t *)batch->rows;
    str_t *keys = ARENA_NEW(&task->arena, str_t, batch->count);

    for (size_t i = 0; i < batch->count; i++) {
        keys[i] = text_fold(&task->arena, rows[i].handle.text);
    }

    uint64_t *users = check_handles(task, batch, keys)
                          ? users_in(task, batch, offsetof(user_row_t, external_id))
                          : nullptr;

    if (users == nullptr) {
        return false;
    }

    ids_t sorted = ids_copy(&task->arena, (ids_t){.at = users, .count = batch->count});

    ids_sort_unique(&sorted);

    uint64_t *imported = last_imported(task, sorted);

    for (size_t i = 0; imported != nullptr && i < batch->count; i++) {
        uint64_t *last = &imported[ids_find(sorted, users[i])];

        if (is_fine(batch, i) && *last != row_hash(&rows[i]) &&
            rows[i].name.text.len + keys[i].len > 0) {
            *last = row_hash(&rows[i]);
            update_user(task, users[i], &rows[i], keys[i]);
        }
    }
    return imported != nullptr;
}

bool bulk_put_users(task_t *task, const void *rows, size_t count, row_fault_t *faults)
{
    return run(task, &user_row_shape, rows, count, faults, put_users);
}

static bool put_follows(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    const follow_row_t *rows = (const follow_row_t *)batch->rows;
    edge_t *edges = ARENA_NEW(&task->arena, edge_t, batch->count);

    for (size_t i = 0; i < batch->count; i++) {
        check_time(batch, i, &rows[i].created_at);
        if (str_equal(rows[i].follower.text, rows[i].followee.text)) {
            batch->faults[i] = (row_fault_t){"followee", "users cannot follow themselves"};
        }
    }

    const uint64_t *actors = users_in(task, batch, offsetof(follow_row_t, follower));
    const uint64_t *targets =
        actors != nullptr ? users_in(task, batch, offsetof(follow_row_t, followee)) : nullptr;

    for (size_t i = 0; targets != nullptr && i < batch->count; i++) {
        edges[i] = (edge_t){.actor = actors[i],
                            .target = targets[i],
                            .created_at = rows[i].created_at.time,
                            .wanted = true};
    }
    if (targets == nullptr || !relation_apply(task, &follows, edges, batch->count,
                                              RELATION_SILENT | RELATION_UNLIMITED)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        if (edges[i].outcome == EDGE_BLOCKED) {
            batch->faults[i] = (row_fault_t){"followee", "one of the two blocks the other"};
        }
    }
    return true;
}

bool bulk_put_follows(task_t *task, const void *rows, size_t count, row_fault_t *faults)
{
    return run(task, &follow_row_shape, rows, count, faults, put_follows);
}

static item_visibility_t visibility_of(const item_row_t *row, const group_t *group)
{
    return row->visibility.given ? (item_visibility_t)row->visibility.number
                                 : item_usual_visibility(group);
}

/* Locks each row's author and group, and finds fault with those that lack one. Null on failure. */
static item_t *draft_items(task_t *task, const batch_t *batch)
{
    const item_row_t *rows = (const item_row_t *)batch->rows;
    item_t *items = ARENA_NEW(&task->arena, item_t, batch->count);
    ids_t group_ids = {};

    for (size_t i = 0; i < batch->count; i++) {
        check_time(batch, i, &rows[i].created_at);
        if (rows[i].visibility.number == VISIBILITY_GROUP && !rows[i].group.given) {
            batch->faults[i] = (row_fault_t){"visibility", "the item is in no group"};
        }
        ids_add(&task->arena, &group_ids, rows[i].group.id);
    }

    const ids_t author_ids = {.at = users_in(task, batch, offsetof(item_row_t, author)),
                              .count = batch->count};
    const void **authors =
        author_ids.at != nullptr ? entity_lock_all(task, &user_entity, author_ids) : nullptr;
    const void **groups =
        authors != nullptr ? entity_lock_all(task, &group_entity, group_ids) : nullptr;

    for (size_t i = 0; groups != nullptr && i < batch->count; i++) {
        const group_t *group = groups[i];
        const usec_t time =
            rows[i].created_at.given ? MAX(rows[i].created_at.time, 1) : clock_now();

        if (is_fine(batch, i) &&
            (authors[i] == nullptr || (group == nullptr && rows[i].group.given))) {
            batch->faults[i] =
                (row_fault_t){authors[i] == nullptr ? "author" : "group", "it does not exist"};
        }
        items[i] = (item_t){.author_id = author_ids.at[i],
                            .group_id = group_ids.at[i],
                            .media_id = rows[i].media.id,
                            .visibility = visibility_of(&rows[i], group),
                            .state = ITEM_PROCESSING,
                            .imported = true,
                            .created_at = time};
    }
    return groups != nullptr ? items : nullptr;
}

static void add_item_row(task_t *task, sql_t *values, const item_t *item, const item_row_t *row)
{
    sql_join(values, ",",
             SQL("(?,?,?,?,?,?,?,?,?,?,?,?,?)", item->id, item->author_id, item->group_id,
                 item->media_id, row->external_id.text, row->title.text,
                 item_title_key(&task->arena, row->title.text), row->body.text,
                 sql_or_null(row->url.text), item->visibility, item->state, item->published_at,
                 item->created_at));
    entity_outdate(task, &item_entity, item->id);
    entity_outdate(task, &item_counts_entity, item->id);
}

static bool put_items(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    const item_row_t *rows = (const item_row_t *)batch->rows;
    item_t *items = draft_items(task, batch);
    str_t *names = ARENA_NEW(&task->arena, str_t, batch->count);
    uint64_t *aliased = ARENA_NEW(&task->arena, uint64_t, batch->count);
    sql_t values = sql_new(&task->arena);
    holders_t known;
    uint64_t next_id = 0;
    size_t count = 0;

    for (size_t i = 0; i < batch->count; i++) {
        names[i] = rows[i].external_id.text;
    }
    if (items == nullptr ||
        !find_holders(task, "items", "external_id", names, batch->count, &known) ||
        !alias_find_items(task, names, batch->count, aliased) ||
        !id_reserve(task, batch->count, &next_id)) {
        return false;
    }

    for (size_t i = 0; i < batch->count; i++) {
        if (is_fine(batch, i) && aliased[i] == 0 && *holder_of(&known, names[i]) == 0) {
            items[count] = items[i];
            items[count].id = *holder_of(&known, names[i]) = next_id++;
            if (!item_publish(task, &items[count])) {
                return false;
            }
            add_item_row(task, &values, &items[count++], &rows[i]);
        }
    }
    if (count > 0) {
        db_queue(task, SQL("INSERT INTO items (id, author_id, group_id, media_id, external_id, "
                           "title, title_key, body, url, visibility, state, published_at, "
                           "created_at) VALUES ?",
                           &values));
        posting_add(task, items, count);
        attachment_add(task, items, count);
    }
    return true;
}

bool bulk_put_items(task_t *task, const void *rows, size_t count, row_fault_t *faults)
{
    return run(task, &item_row_shape, rows, count, faults, put_items);
}
