/* Which notices are worth a job. */
#pragma once

#include "push/automatic/notice.h"

/*
 * Drops those that can reach no device, whose like or follow was undone, or that were sent before.
 * The rest keep their order.
 */
[[nodiscard]] bool sift_notices(task_t *task, notice_t *notices, size_t *count);
