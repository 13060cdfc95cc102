/* Users, as three records of one row: what every list shows, the rest, and the counts. */
#pragma once

#include "entity/entity.h"

constexpr int USER_NAME_MAX = 200;
constexpr int HANDLE_MAX = 40;

/* The numbers are stored. */
typedef enum {
    USER_ACTIVE,
    USER_BANNED,
    USER_DELETED, /* its row stays, emptied, until all that it left is erased; it has no records */
} user_state_t;

#define USER_EXISTS "state <> 2"
#define USER_IS_ACTIVE "state = 0"

typedef struct {
    entity_head_t head;
    uint64_t id;
    str_t handle; /* or empty */
    str_t name;
    user_state_t state;
} user_t;

typedef struct {
    entity_head_t head;
    str_t external_id; /* or empty */
    str_t terms_version;
    uint64_t last_group_id;
} profile_t;

extern const field_t user_fields[];
extern const field_t profile_fields[];
extern const field_t user_count_fields[];

extern const entity_t user_entity;
extern const entity_t profile_entity;
extern const entity_t user_counts_entity;

/* Outdates all three. */
void user_outdate(task_t *task, uint64_t id);

/* For field_t's `check`. */
const char *handle_check(str_t handle);

[[nodiscard]] bool user_require_unbanned(task_t *task, const user_t *user);
