/* Everything that a user has stored, in pages, for the user to take away. */
#pragma once

#include "entity/view.h"

extern const shape_t export_row_shape;

/* Adds `data`, `next` and `newer` to an open object. The caller has checked whose data it is. */
[[nodiscard]] bool export_emit(task_t *task, uint64_t user, str_t cursor, buf_t *out);
