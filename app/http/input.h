/*
 * Validates input at the door. Both functions give a struct of value_t, laid out by the shape, in
 * the task's arena. A fault names its field, as in `audience.users[3]`.
 */
#pragma once

#include "base/field.h"
#include "base/task.h"

/* From a JSON object. No text at all counts as an empty one. Null on failure. */
void *input_from_json(task_t *task, const shape_t *shape, str_t json);

/* From a query string or a URL-encoded form. Null on failure. */
void *input_from_query(task_t *task, const shape_t *shape, str_t query);
