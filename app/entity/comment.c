#include "entity/comment.h"

const field_t comment_fields[] = {
    {FIELD(comment_t, id, ID)},
    {FIELD_NAMED("item", ID), .offset = offsetof(comment_t, item_id), .column = "item_id"},
    {FIELD_NAMED("parent", ID), .flags = FIELD_NULLABLE, .offset = offsetof(comment_t, parent_id),
     .column = "parent_id", .doc = "The comment that it answers."},
    {FIELD(comment_t, body, TEXT)},
    {CUSTOM_FIELD},
    {FIELD_NAMED("created_at", TIME), .flags = FIELD_UNKEPT},
    {FIELD_NAMED("edited_at", TIME), .flags = FIELD_UNKEPT | FIELD_NULLABLE},
    {FIELD(comment_t, thread_id, ID), .flags = FIELD_HIDDEN},
    {FIELD(comment_t, author_id, ID), .flags = FIELD_HIDDEN},
    {},
};

const field_t comment_count_fields[] = {
    {FIELD_NAMED("reply_count", INT), .flags = FIELD_UNKEPT, .doc = "In the thread that it tops."},
    {},
};

const entity_t comment_entity = {
    .table = "comments",
    .fields = comment_fields,
    .size = sizeof(comment_t),
    .cache = {ENTITY_CACHE(comment_entity, "comment")},
};

const entity_t comment_counts_entity = {
    .table = "comments",
    .fields = comment_count_fields,
    .size = sizeof(entity_head_t),
    .cache = {ENTITY_CACHE(comment_counts_entity, "comment counts"), .may_lag = true},
};

const timeline_t thread_timeline = {
    .table = "comments",
    .index = "by_thread",
    .owner = "thread_id",
    .time = "created_at",
    .id = "id",
    TIMELINE_CACHES(thread_timeline, "thread"),
};

const timeline_t authored_comments_timeline = {
    .table = "comments",
    .index = "by_author",
    .owner = "author_id",
    .time = "created_at",
    .id = "id",
    TIMELINE_CACHES(authored_comments_timeline, "authored comments"),
};
