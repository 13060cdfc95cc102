#include "entity/item.h"

#include "base/text.h"

const char *const item_visibility_names[] = {"public", "followers", "group", nullptr};

static const char *const state_names[] = {"draft",   "scheduled", "processing", "published",
                                          "removed", "failed",    nullptr};

const field_t item_fields[] = {
    {FIELD(item_t, id, ID)},
    {FIELD(item_t, title, TEXT)},
    {FIELD_NAMED("body", TEXT), .flags = FIELD_UNKEPT},
    {FIELD(item_t, url, TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("group", ID), .flags = FIELD_NULLABLE, .offset = offsetof(item_t, group_id),
     .column = "group_id"},
    {FIELD(item_t, visibility, CHOICE), .choices = item_visibility_names},
    {FIELD(item_t, state, CHOICE), .choices = state_names,
     .doc = "Others see it only while it is `published`. It is `processing` until its media and "
            "cover are ready, and `failed` if one of them never will be."},
    {FIELD(item_t, live, BOOL)},
    {CUSTOM_FIELD},
    {FIELD(item_t, publish_at, TIME), .flags = FIELD_NULLABLE, .doc = "While it is `scheduled`."},
    {FIELD(item_t, published_at, TIME), .flags = FIELD_NULLABLE,
     .doc = "When it first became visible. Lists are in this order."},
    {FIELD(item_t, created_at, TIME)},
    {FIELD_NAMED("edited_at", TIME), .flags = FIELD_UNKEPT | FIELD_NULLABLE,
     .doc = "When its title or body last changed after publishing."},
    {FIELD(item_t, author_id, ID), .flags = FIELD_HIDDEN},
    {FIELD(item_t, media_id, ID), .flags = FIELD_HIDDEN},
    {FIELD(item_t, cover_id, ID), .flags = FIELD_HIDDEN},
    {FIELD(item_t, notify, BOOL), .flags = FIELD_HIDDEN},
    {FIELD(item_t, imported, BOOL), .flags = FIELD_HIDDEN, .column = "external_id IS NOT NULL"},
    {},
};

const field_t item_count_fields[] = {
    {FIELD_NAMED("like_count", INT), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("comment_count", INT), .flags = FIELD_UNKEPT, .doc = "Replies included."},
    {FIELD_NAMED("play_count", INT), .flags = FIELD_UNKEPT},
    {},
};

const entity_t item_entity = {
    .table = "items",
    .fields = item_fields,
    .size = sizeof(item_t),
    .cache = {ENTITY_CACHE(item_entity, "item")},
};

const entity_t item_counts_entity = {
    .table = "items",
    .fields = item_count_fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(item_counts_entity, "item counts"), .may_lag = true},
};

str_t item_title_key(arena_t *arena, str_t title)
{
    return text_truncate(str_trim(text_fold(arena, title)), TITLE_KEY_SIZE);
}
