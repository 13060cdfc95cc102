/* Items: posts, episodes and streams. */
#pragma once

#include "entity/group.h"

constexpr int TITLE_MAX = 300;
constexpr int ITEM_BODY_MAX = 40000;
constexpr int TITLE_KEY_SIZE = 64; /* bytes of a folded title that a search can tell apart */

/* The numbers of both enums are stored. */
typedef enum {
    VISIBILITY_PUBLIC,
    VISIBILITY_FOLLOWERS,
    VISIBILITY_GROUP,
} item_visibility_t;

typedef enum {
    ITEM_DRAFT,
    ITEM_SCHEDULED,
    ITEM_PROCESSING, /* it is published as soon as its media is ready */
    ITEM_PUBLISHED,
    ITEM_REMOVED, /* taken down */
    ITEM_FAILED,  /* its media will never be ready, so it waits for other media */
} item_state_t;

typedef struct {
    entity_head_t head;
    uint64_t id;
    uint64_t author_id;
    uint64_t group_id;
    uint64_t media_id;
    uint64_t cover_id;
    str_t title;
    str_t url;
    item_visibility_t visibility;
    item_state_t state;
    bool live;
    bool notify; /* its author wants it pushed */
    bool imported;
    usec_t publish_at;
    usec_t published_at;
    usec_t created_at;
} item_t;

extern const char *const item_visibility_names[];
extern const field_t item_fields[];
extern const field_t item_count_fields[];

extern const entity_t item_entity;
extern const entity_t item_counts_entity;

/* What a title is searched by. */
str_t item_title_key(arena_t *arena, str_t title);

/* Of an item that names none. `group` is null for one that is in no group. */
static inline item_visibility_t item_usual_visibility(const group_t *group)
{
    return group != nullptr && group->visibility == GROUP_PRIVATE ? VISIBILITY_GROUP
                                                                  : VISIBILITY_PUBLIC;
}
