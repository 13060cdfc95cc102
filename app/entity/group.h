/* Groups. One in which only the owner posts is a show or an album. */
#pragma once

#include "entity/entity.h"

/* The numbers of both enums are stored. */
typedef enum {
    GROUP_PUBLIC,
    GROUP_PRIVATE,
} group_visibility_t;

typedef enum {
    POSTING_MEMBERS,
    POSTING_OWNER,
} group_posting_t;

typedef struct {
    entity_head_t head;
    uint64_t id;
    uint64_t owner_id;
    str_t name;
    group_visibility_t visibility;
    group_posting_t posting;
} group_t;

extern const char *const group_visibility_names[];
extern const char *const group_posting_names[];
extern const field_t group_fields[];
extern const field_t group_count_fields[];

extern const entity_t group_entity;
extern const entity_t group_counts_entity;
