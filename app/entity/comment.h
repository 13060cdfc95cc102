/* Comments. A reply, to a comment or to another reply, joins the thread of the top comment. */
#pragma once

#include "entity/entity.h"
#include "entity/timeline.h"

typedef struct {
    entity_head_t head;
    uint64_t id;
    uint64_t item_id;
    uint64_t thread_id; /* the item, or for a reply the top comment */
    uint64_t parent_id; /* what a reply answers, else 0 */
    uint64_t author_id;
    str_t body;
} comment_t;

extern const field_t comment_fields[];
extern const field_t comment_count_fields[];

extern const entity_t comment_entity;
extern const entity_t comment_counts_entity;

/* An item's top comments, or a top comment's replies. */
extern const timeline_t thread_timeline;
extern const timeline_t authored_comments_timeline;
