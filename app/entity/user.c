#include "entity/user.h"

#include <ctype.h>

static const char *const state_names[] = {"active", "banned", "deleted", nullptr};

const field_t user_fields[] = {
    {FIELD(user_t, id, ID)},
    {FIELD(user_t, handle, TEXT), .flags = FIELD_NULLABLE},
    {FIELD(user_t, name, TEXT)},
    {FIELD_NAMED("avatar_url", TEXT), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD(user_t, state, CHOICE), .flags = FIELD_HIDDEN, .choices = state_names},
    {},
};

const field_t profile_fields[] = {
    {FIELD_NAMED("bio", TEXT), .flags = FIELD_UNKEPT},
    {CUSTOM_FIELD},
    {FIELD_NAMED("created_at", TIME), .flags = FIELD_UNKEPT},
    {FIELD(profile_t, external_id, TEXT), .flags = FIELD_HIDDEN},
    {FIELD(profile_t, terms_version, TEXT), .flags = FIELD_HIDDEN},
    {FIELD(profile_t, last_group_id, ID), .flags = FIELD_HIDDEN},
    {},
};

const field_t user_count_fields[] = {
    {FIELD_NAMED("follower_count", INT), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("following_count", INT), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("item_count", INT), .flags = FIELD_UNKEPT, .doc = "Published items."},
    {},
};

const entity_t user_entity = {
    .table = "users",
    .condition = USER_EXISTS,
    .fields = user_fields,
    .size = sizeof(user_t),
    .cache = {ENTITY_CACHE(user_entity, "user")},
};

const entity_t profile_entity = {
    .table = "users",
    .condition = USER_EXISTS,
    .fields = profile_fields,
    .size = sizeof(profile_t),
    .cache = {ENTITY_CACHE(profile_entity, "profile")},
};

const entity_t user_counts_entity = {
    .table = "users",
    .fields = user_count_fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(user_counts_entity, "user counts"), .may_lag = true},
};

void user_outdate(task_t *task, uint64_t id)
{
    entity_outdate(task, &user_entity, id);
    entity_outdate(task, &profile_entity, id);
    entity_outdate(task, &user_counts_entity, id);
}

/* ASCII only, so that no handle can be made to look like another. */
const char *handle_check(str_t handle)
{
    for (size_t i = 0; i < handle.len; i++) {
        const unsigned char byte = (unsigned char)handle.ptr[i];

        if (!isalnum(byte) && byte != '_' && byte != '.' && byte != '-') {
            return "made of ASCII letters, digits, _, . and -";
        }
    }
    return nullptr;
}

bool user_require_unbanned(task_t *task, const user_t *user)
{
    return user->state == USER_ACTIVE || FAIL(task, PROBLEM_BANNED, "the account is banned");
}
