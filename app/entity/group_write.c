#include "entity/group_write.h"

#include "entity/edge_change.h"
#include "entity/item_write.h"
#include "entity/visibility.h"
#include "entity/word_filter.h"
#include "store/id.h"

constexpr int GROUP_NAME_MAX = 200;
constexpr int DESCRIPTION_MAX = 2000;
constexpr int CLEAR_BATCH = 200;

#define NAME_INPUT \
    FIELD(group_input_t, name, TEXT), .min = 1, .max = GROUP_NAME_MAX, .column = "name"

static const field_t create_inputs[] = {{NAME_INPUT, .flags = FIELD_PROSE | FIELD_REQUIRED}, {}};
static const field_t edit_inputs[] = {{NAME_INPUT, .flags = FIELD_PROSE}, {}};

static const field_t shared_inputs[] = {
    {FIELD(group_input_t, description, TEXT), .flags = FIELD_PROSE, .max = DESCRIPTION_MAX,
     .column = "description"},
    {FIELD(group_input_t, visibility, CHOICE), .choices = group_visibility_names,
     .column = "visibility",
     .doc = "Only members see a private group and its items, and only its owner adds members."},
    {FIELD(group_input_t, posting, CHOICE), .choices = group_posting_names, .column = "posting",
     .doc = "Who posts. With `owner` the group is a show or an album."},
    {CUSTOM_INPUT(group_input_t)},
    {},
};

const shape_t group_create_shape = {
    .name = "NewGroup",
    .size = sizeof(group_input_t),
    .parts = {create_inputs, shared_inputs},
};

const shape_t group_edit_shape = {
    .name = "GroupChanges",
    .size = sizeof(group_input_t),
    .parts = {edit_inputs, shared_inputs},
};

typedef struct {
    uint64_t user;
    uint64_t id;
    sql_t given;
    bool to_private;
    ids_t made;
} write_t;

static bool create(task_t *task, void *arg)
{
    write_t *write = arg;
    edge_t membership = {.actor = write->user, .target = write->id, .wanted = true};

    db_queue(task, SQL("INSERT INTO user_groups SET ?, id = ?, owner_id = ?, created_at = ?",
                       &write->given, write->id, write->user, txn_now(task)));
    entity_outdate(task, &group_entity, write->id);
    ids_add(&task->arena, &write->made, write->id);
    return relation_apply(task, &members, &membership, 1, 0) &&
           edge_check_outcome(task, &members, &membership);
}

bool group_create(task_t *task, const viewer_t *viewer, const group_input_t *input, uint64_t *id)
{
    write_t write = {.user = viewer->user,
                     .given = entity_assignments(task, &group_create_shape, input)};

    if (!word_filter_check(task, &group_create_shape, input) || !id_next(task, &write.id) ||
        !txn_once(task, create, &write, &write.made)) {
        return false;
    }
    *id = write.made.at[0];
    return true;
}

static bool require_group_owner(task_t *task, const viewer_t *viewer, uint64_t id)
{
    const seen_group_t *seen = see_group(task, viewer, id);

    return seen != nullptr && require_owner(task, viewer, seen->group->owner_id);
}

static bool edit(task_t *task, void *arg)
{
    const write_t *write = arg;
    const group_t *before = entity_lock(task, &group_entity, write->id);

    if (before == nullptr) {
        return false;
    }
    entity_update(task, &group_entity, write->id, &write->given);
    if (write->to_private && before->visibility == GROUP_PUBLIC) {
        cache_withdraw(task, IDS_ONE(write->id));
    }
    return true;
}

bool group_edit(task_t *task, const viewer_t *viewer, uint64_t id, const group_input_t *input)
{
    return require_group_owner(task, viewer, id) &&
           word_filter_check(task, &group_edit_shape, input) &&
           txn_run(task, edit,
                   &(write_t){.id = id,
                              .to_private = input->visibility.number == GROUP_PRIVATE,
                              .given = entity_assignments(task, &group_edit_shape, input)});
}

/* From here on the group and its items are hidden. The chore does the rest. */
static void mark_deleted(task_t *task, uint64_t id)
{
    db_queue(task, SQL("UPDATE user_groups SET deleted = 1 WHERE id = ?", id));
    entity_outdate(task, &group_entity, id);
    cache_withdraw(task, IDS_ONE(id));
    chore_add(task, &group_purge_chore, id, clock_now());
}

static bool delete_one(task_t *task, const viewer_t *viewer, uint64_t id)
{
    if (!require_group_owner(task, viewer, id)) {
        return false;
    }
    mark_deleted(task, id);
    return true;
}

bool group_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return entity_delete_once(task, viewer, id, delete_one);
}

bool group_clear_owner(task_t *task, uint64_t owner, bool *more)
{
    ids_t ids;

    if (!db_select_ids(task, &ids,
                       SQL("SELECT id FROM user_groups WHERE owner_id = ? AND deleted = 0 LIMIT ?",
                           owner, CLEAR_BATCH))) {
        return false;
    }
    for (size_t i = 0; i < ids.count; i++) {
        mark_deleted(task, ids.at[i]);
    }
    *more = ids.count > 0;
    return true;
}

/* The group's lock keeps a visit from landing after its purge has gone by. */
static bool visit(task_t *task, void *arg)
{
    const write_t *write = arg;

    db_queue(task, SQL("UPDATE users SET last_group_id = ? WHERE id = ?", write->id, write->user));
    entity_outdate(task, &profile_entity, write->user);
    return entity_lock(task, &group_entity, write->id) != nullptr;
}

bool group_visit(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return see_group(task, viewer, id) != nullptr &&
           txn_run(task, visit, &(write_t){.user = viewer->user, .id = id});
}

static bool forget_visits(task_t *task, uint64_t id, bool *more)
{
    ids_t users;

    if (!db_select_ids(
            task, &users,
            SQL("SELECT id FROM users WHERE last_group_id = ? LIMIT ?", id, CLEAR_BATCH))) {
        return false;
    }

    db_queue(task, SQL("UPDATE users SET last_group_id = 0 WHERE id IN (?) AND last_group_id = ?",
                       users, id));
    for (size_t i = 0; i < users.count; i++) {
        entity_outdate(task, &profile_entity, users.at[i]);
    }
    *more = users.count > 0;
    return true;
}

static bool purge(task_t *task, uint64_t id, bool *more)
{
    return item_clear_group(task, id, more) &&
           (*more || relation_clear_targets(task, &members, IDS_ONE(id), more)) &&
           (*more || relation_clear_targets(task, &departures, IDS_ONE(id), more)) &&
           (*more || forget_visits(task, id, more)) &&
           (*more || db_exec(task, nullptr, SQL("DELETE FROM user_groups WHERE id = ?", id)));
}

const chore_kind_t group_purge_chore = {
    .name = "purge_group", .lease = 20 * SECOND, .transaction = purge};
