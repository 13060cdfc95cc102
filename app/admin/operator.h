/* Operators: the named people who use the console. They are not users of the app. */
#pragma once

#include "store/db.h"

/* Stored. Each role may do all that the ones before it may. */
typedef enum {
    ROLE_VIEWER,
    ROLE_OPERATOR,
    ROLE_ADMIN,
} operator_role_t;

/* Ends in null. */
extern const char *const operator_role_names[];

constexpr int OPERATOR_NAME_MAX = 60;

typedef struct {
    uint64_t id;
    str_t name;
    operator_role_t role;
    str_t hash; /* of the password */
    usec_t created_at;
    usec_t signed_in_at; /* or 0 */
} operator_t;

/* Names are compared in any letter case. Both fail with PROBLEM_NOT_FOUND. */
[[nodiscard]] bool operator_find(task_t *task, str_t name, operator_t *found);
[[nodiscard]] bool operator_get(task_t *task, uint64_t id, operator_t *found);

/* Oldest first. */
[[nodiscard]] bool operator_list(task_t *task, operator_t **operators, size_t *count);

/* A random password, for an operator who has yet to choose one. */
str_t operator_make_password(task_t *task);

[[nodiscard]] bool operator_create(task_t *task, str_t name, operator_role_t role, str_t password);

/* Ends the operator's sessions, but for `spared`. */
[[nodiscard]] bool operator_set_password(task_t *task, uint64_t id, str_t password,
                                         uint64_t spared);

/* These two refuse to leave the console without an admin. */
[[nodiscard]] bool operator_set_role(task_t *task, uint64_t id, operator_role_t role);
[[nodiscard]] bool operator_remove(task_t *task, uint64_t id);
