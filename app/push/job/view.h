/* Jobs as callers see them. */
#pragma once

#include "push/job/job.h"

extern const field_t job_fields[];

/* Adds the members of `job_fields` to an open object. */
void job_emit_members(buf_t *out, const job_t *job);

/* The webhook's event for a job that has just finished. */
void job_emit_finished(buf_t *out, const job_t *job, const progress_t *progress);

extern const shape_t job_waiting_shape;

/* An array that says why the job's pending devices are held. */
[[nodiscard]] bool job_emit_waiting(task_t *task, buf_t *out, const char *key, const job_t *job);
