/* What the entities need from each role. */
#pragma once

#include "base/task.h"

/* Before a pool takes requests. */
[[nodiscard]] bool entity_start_pool(task_t *task);

void entity_start_worker(void);
