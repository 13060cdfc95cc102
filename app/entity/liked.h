/* Whether a viewer likes each item of a page. */
#pragma once

#include "entity/visibility.h"

/* One flag an item; absent items give false. Null on failure. */
bool *liked_flags(task_t *task, uint64_t user, const seen_item_t *items, size_t count);
