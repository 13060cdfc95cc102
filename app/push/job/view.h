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
MUST_CHECK bool job_emit_waiting(task_t *task, buf_t *out, const char *key, const job_t *job);

/* A place in a list of jobs, which is ordered by (time, id). */
typedef struct {
    usec_t created_at;
    uint64_t id;
} job_place_t;

#define JOB_NEWEST ((job_place_t){INT64_MAX, 0})

/* The newest jobs before a place. `origins` has a bit for each origin that is wanted. */
MUST_CHECK bool job_list(task_t *task, unsigned origins, job_place_t before, size_t limit,
                         jobs_t *jobs);

/* Loads jobs in the order of `ids`. Those that do not exist are left out. */
MUST_CHECK bool job_load_in_order(task_t *task, ids_t ids, jobs_t *jobs);
