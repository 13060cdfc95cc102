/* A user's recent pushes. */
#pragma once

#include "push/job/view.h"
#include "push/ledger/trace.h"

extern const shape_t history_shape;

/*
 * Looks at up to `limit` jobs before `*place`, newest first, and emits an array of those that
 * concern the user. `*place` moves on, or becomes zero at the end.
 *
 * Jobs are found through what the user follows and belongs to now.
 */
MUST_CHECK bool history_emit(task_t *task, buf_t *out, const char *key, uint64_t user, size_t limit,
                             job_place_t *place);
