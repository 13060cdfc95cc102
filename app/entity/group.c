#include "entity/group.h"

const char *const group_visibility_names[] = {"public", "private", nullptr};
const char *const group_posting_names[] = {"members", "owner", nullptr};

const field_t group_fields[] = {
    {FIELD(group_t, id, ID)},
    {FIELD(group_t, name, TEXT)},
    {FIELD_NAMED("description", TEXT), .flags = FIELD_UNKEPT},
    {FIELD(group_t, visibility, CHOICE), .choices = group_visibility_names},
    {FIELD(group_t, posting, CHOICE), .choices = group_posting_names},
    {CUSTOM_FIELD},
    {FIELD_NAMED("created_at", TIME), .flags = FIELD_UNKEPT},
    {FIELD(group_t, owner_id, ID), .flags = FIELD_HIDDEN},
    {},
};

const field_t group_count_fields[] = {
    {FIELD_NAMED("member_count", INT), .flags = FIELD_UNKEPT, .doc = "The owner included."},
    {FIELD_NAMED("item_count", INT), .flags = FIELD_UNKEPT, .doc = "Published items."},
    {},
};

const entity_t group_entity = {
    .table = "user_groups",
    .condition = "deleted = 0",
    .fields = group_fields,
    .size = sizeof(group_t),
    .cache = {ENTITY_CACHE(group_entity, "group")},
};

const entity_t group_counts_entity = {
    .table = "user_groups",
    .fields = group_count_fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(group_counts_entity, "group counts"), .may_lag = true},
};
