#include "entity/follow_batch.h"

#include "entity/user_ref.h"

constexpr int MAX_EDGES = 1000;

typedef struct {
    value_t follower;
    value_t followee;
} pair_input_t;

static const field_t pair_inputs[] = {
    {FIELD(pair_input_t, follower, TEXT), .flags = FIELD_REQUIRED, .check = user_ref_check},
    {FIELD(pair_input_t, followee, TEXT), .flags = FIELD_REQUIRED, .check = user_ref_check},
    {},
};

static const shape_t pair_shape = {
    .name = "Follow", .size = sizeof(pair_input_t), .parts = {pair_inputs}};

static const field_t inputs[] = {
    {FIELD(follow_batch_t, add, OBJECT), .flags = FIELD_LIST, .shape = &pair_shape,
     .max_count = MAX_EDGES, .doc = "Unknown `ext:` users are created."},
    {FIELD(follow_batch_t, remove, OBJECT), .flags = FIELD_LIST, .shape = &pair_shape,
     .max_count = MAX_EDGES,
     .doc = "Applied after `add`. The two have at most 1,000 entries together."},
    {},
};

const shape_t follow_batch_shape = {.size = sizeof(follow_batch_t), .parts = {inputs}};

typedef struct {
    str_t *refs; /* two an edge */
    size_t count;
    size_t adds;
    ids_t *outcomes;
} batch_t;

static bool create_unknown(task_t *task, const batch_t *batch)
{
    str_t *names = ARENA_NEW(&task->arena, str_t, 2 * batch->adds);
    size_t count = 0;

    for (size_t i = 0; i < 2 * batch->adds; i++) {
        names[count] = batch->refs[i];
        count += str_take_prefix(&names[count], EXTERNAL_PREFIX);
    }
    return user_ensure_external(task, names, count, ARENA_NEW(&task->arena, uint64_t, count));
}

static bool apply(task_t *task, void *arg)
{
    const batch_t *batch = arg;
    uint64_t *users = ARENA_NEW(&task->arena, uint64_t, 2 * batch->count);
    edge_t *edges = ARENA_NEW(&task->arena, edge_t, batch->count);

    if (!create_unknown(task, batch) ||
        !user_ref_resolve_all(task, batch->refs, 2 * batch->count, users)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        edges[i] =
            (edge_t){.actor = users[2 * i], .target = users[2 * i + 1], .wanted = i < batch->adds};
    }
    if (!relation_apply(task, &follows, edges, batch->count,
                        RELATION_SILENT | RELATION_UNLIMITED)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        ids_add(&task->arena, batch->outcomes, edges[i].outcome);
    }
    return true;
}

bool follow_batch_apply(task_t *task, const follow_batch_t *input, ids_t *outcomes)
{
    batch_t batch = {.count = input->add.count + input->remove.count,
                     .adds = input->add.count,
                     .outcomes = outcomes};

    if (batch.count > MAX_EDGES) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "remove",
                          "add and remove must have at most %d entries together", MAX_EDGES);
    }

    batch.refs = ARENA_NEW(&task->arena, str_t, 2 * batch.count);
    for (size_t i = 0; i < batch.count; i++) {
        const pair_input_t *pair = i < batch.adds ? input->add.items[i].object
                                                  : input->remove.items[i - batch.adds].object;

        batch.refs[2 * i] = pair->follower.text;
        batch.refs[2 * i + 1] = pair->followee.text;
    }
    return txn_once(task, apply, &batch, outcomes);
}
