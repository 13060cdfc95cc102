/* Audiences that are saved under a name. */
#pragma once

#include "base/task.h"

typedef struct {
    str_t name;
    str_t definition; /* JSON for `audience_spec_shape` */
    usec_t updated_at;
} saved_audience_t;

/* Sets `updated_at`. */
[[nodiscard]] bool audience_save(task_t *task, saved_audience_t *saved);

/* PROBLEM_NOT_FOUND if there is none. */
[[nodiscard]] bool audience_load(task_t *task, str_t name, saved_audience_t *saved);

/* In the order of their names, without their definitions. `saved` has room for `*count`. */
[[nodiscard]] bool audience_list(task_t *task, str_t after, saved_audience_t *saved, size_t *count);

[[nodiscard]] bool audience_delete(task_t *task, str_t name);
