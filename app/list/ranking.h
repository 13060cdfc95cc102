/* Frozen rankings of the public items. The worker makes a new one as the scores change. */
#pragma once

#include "base/ids.h"
#include "base/task.h"

typedef struct {
    uint64_t id; /* 0 if there is no such ranking */
    ids_t items; /* best first */
} ranking_t;

/* With `id` 0, the latest. */
[[nodiscard]] bool ranking_get(task_t *task, uint64_t id, ranking_t *ranking);

/* Queues a note that these items' scores may have risen. */
void ranking_touch(task_t *task, ids_t items);

void ranking_start_worker(void);
