/* Finding items by the start of their title, and users by the start of their handle. */
#pragma once

#include "entity/view.h"

typedef struct search_index search_index_t;

extern const search_index_t title_index;
extern const search_index_t handle_index;

/* Adds `data`, `next` and `newer` to an open object. Matches are ordered by their folded text. */
[[nodiscard]] bool search_emit(task_t *task, const search_index_t *index, const sight_t *sight,
                               str_t prefix, str_t cursor, size_t limit, buf_t *out);
