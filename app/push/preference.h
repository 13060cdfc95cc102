/* What a user asks of pushes: categories to leave out, and hours to keep quiet. */
#pragma once

#include "base/field.h"
#include "base/task.h"

typedef struct {
    str_t opt_outs;    /* a word set of categories */
    str_t quiet_hours; /* empty for the deployment's */
} preference_t;

typedef struct {
    value_t categories; /* a map from categories to whether they are wanted */
    value_t quiet_hours;
} preference_change_t;

extern const shape_t preference_change_shape;
extern const shape_t preference_shape;

[[nodiscard]] bool preference_load(task_t *task, uint64_t user, preference_t *preference);

/* Changes only what is given, and leaves the result in `preference`. */
[[nodiscard]] bool preference_change(task_t *task, uint64_t user, const preference_change_t *change,
                                     preference_t *preference);

[[nodiscard]] bool preference_forget_user(task_t *task, uint64_t user);

void preference_emit(buf_t *out, const char *key, const preference_t *preference);
