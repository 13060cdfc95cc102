#include "api/resources.h"
#include "entity/follow_batch.h"
#include "entity/social.h"

static bool change_tie_to_user(call_t *call, social_change_t *change)
{
    uint64_t target = 0;

    return call_user(call, 0, &target) &&
           change(call->task, &call->viewer, target, call->route->method == HTTP_PUT);
}

static bool set_follow(call_t *call)
{
    return change_tie_to_user(call, social_follow);
}

static bool set_block(call_t *call)
{
    return change_tie_to_user(call, social_block);
}

static bool set_mute(call_t *call)
{
    return change_tie_to_user(call, social_mute);
}

static bool set_like(call_t *call)
{
    uint64_t item = 0;

    return call_id(call, 0, &item) &&
           social_like(call->task, &call->viewer, item, call->route->method == HTTP_PUT);
}

static const char *const skip_reasons[] = {"no_such_user", "blocked", nullptr};

static const field_t skipped_fields[] = {
    {FIELD_NAMED("index", INT), .doc = "In `add`."},
    {FIELD_NAMED("reason", CHOICE), .choices = skip_reasons,
     .doc = "Following oneself counts as `no_such_user`."},
    {},
};

static const shape_t skipped_shape = {.parts = {skipped_fields}};

static const field_t batch_result_fields[] = {
    {FIELD_NAMED("skipped", OBJECT), .flags = FIELD_LIST, .shape = &skipped_shape},
    {FIELD_NAMED("added", INT), .doc = "Follows that did not exist yet."},
    {FIELD_NAMED("removed", INT)},
    {},
};

static const shape_t batch_result_shape = {.name = "FollowBatchResult",
                                           .parts = {batch_result_fields}};

static bool apply_batch(call_t *call)
{
    const follow_batch_t *input = call->body;
    int64_t added = 0;
    int64_t removed = 0;
    ids_t outcomes = {};

    if (!follow_batch_apply(call->task, input, &outcomes)) {
        return false;
    }

    emit_open(call->out, nullptr, '{');
    emit_open(call->out, "skipped", '[');
    for (size_t i = 0; i < outcomes.count; i++) {
        if (outcomes.at[i] == EDGE_CHANGED) {
            *(i < input->add.count ? &added : &removed) += 1;
        } else if (outcomes.at[i] != EDGE_UNCHANGED) {
            emit_open(call->out, nullptr, '{');
            emit_int(call->out, "index", (int64_t)i);
            emit_text(call->out, "reason", skip_reasons[outcomes.at[i] == EDGE_BLOCKED]);
            emit_close(call->out, '}');
        }
    }
    emit_close(call->out, ']');
    emit_int(call->out, "added", added);
    emit_int(call->out, "removed", removed);
    emit_close(call->out, '}');
    return true;
}

const route_t relation_routes[] = {
    {HTTP_PUT, "/v1/users/{id}/follow", POOL_ENTITY, ACCESS_USER, .handle = set_follow,
     .name = "follow", .summary = "Follows a user."},
    {HTTP_DELETE, "/v1/users/{id}/follow", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_follow, .name = "unfollow", .summary = "Stops following a user."},
    {HTTP_PUT, "/v1/users/{id}/block", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_block, .name = "block",
     .summary = "Hides the two users from each other, and ends their follows."},
    {HTTP_DELETE, "/v1/users/{id}/block", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_block, .name = "unblock", .summary = "Lifts a block."},
    {HTTP_PUT, "/v1/users/{id}/mute", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_mute, .name = "mute",
     .summary = "Keeps a user out of one's feed, inbox and pushes, without their knowing."},
    {HTTP_DELETE, "/v1/users/{id}/mute", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_mute, .name = "unmute", .summary = "Lifts a mute."},
    {HTTP_PUT, "/v1/items/{id}/like", POOL_ENTITY, ACCESS_USER, .handle = set_like, .name = "like",
     .summary = "Likes an item."},
    {HTTP_DELETE, "/v1/items/{id}/like", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = set_like, .name = "unlike", .summary = "Takes a like back."},
    {HTTP_POST, "/v1/follows/batch", POOL_ENTITY, ACCESS_KEY, .body = &follow_batch_shape,
     .max_body = 2 * MIB, .reply = &batch_result_shape, .handle = apply_batch,
     .name = "applyFollows", .summary = "Adds and removes follows without inbox rows or pushes."},
    {},
};
