/* Trending, paged from the ranking that was the latest when its first page was read. */
#pragma once

#include "entity/visibility.h"

/* Adds `data`, `next` and `newer` to an open object. */
[[nodiscard]] bool trending_emit(task_t *task, const sight_t *sight, str_t cursor, size_t limit,
                                 buf_t *out);

/* The best items that anyone may see, up to `limit` of them. */
[[nodiscard]] bool trending_first(task_t *task, size_t limit, ids_t *items);
