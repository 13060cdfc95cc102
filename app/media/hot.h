/* With a store elsewhere, a host keeps copies of the hottest files, which play while it is away. */
#pragma once

#include "base/ids.h"
#include "base/task.h"

/*
 * Chooses the files of these public items, best first, as far as `local_size` goes. It only writes
 * a list, from any one process of the host. With the local store it does nothing.
 */
[[nodiscard]] bool media_keep_local(task_t *task, ids_t items);

/* Drops the copies that are not on the list, and fetches those that are missing. A duty's step. */
bool hot_follow_list(task_t *task, const void *arg, bool *more);
