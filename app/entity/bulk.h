/*
 * Writes in batches, for imports. Each call is one transaction that keeps counts and caches right
 * and makes no event. Repeating a call changes nothing. Unknown external ids create their users.
 */
#pragma once

#include "base/field.h"
#include "base/task.h"

/* Set on a row that was left out. The other rows of its batch are still written. */
typedef struct {
    const char *column; /* Null if the row is fine */
    const char *reason;
} row_fault_t;

typedef struct {
    value_t external_id;
    value_t name;
    value_t handle;
} user_row_t;

typedef struct {
    value_t follower;
    value_t followee;
    value_t created_at;
} follow_row_t;

typedef struct {
    value_t external_id;
    value_t author;
    value_t title;
    value_t body;
    value_t created_at;
    value_t group;
    value_t visibility;
    value_t url;
    value_t media; /* a file; see media/import.h, which uploads it and sets `.id` */
} item_row_t;

/* The columns of each kind of row. Fill rows through field_read(), so that they are valid. */
extern const shape_t user_row_shape;
extern const shape_t follow_row_shape;
extern const shape_t item_row_shape;

/* `rows` is an array of the matching struct, and `faults` a zeroed array of the same length. */
[[nodiscard]] bool bulk_put_users(task_t *task, const void *rows, size_t count,
                                  row_fault_t *faults);
[[nodiscard]] bool bulk_put_follows(task_t *task, const void *rows, size_t count,
                                    row_fault_t *faults);
[[nodiscard]] bool bulk_put_items(task_t *task, const void *rows, size_t count,
                                  row_fault_t *faults);
