/* The index that finds jobs by whom or what they are about. */
#pragma once

#include "push/job/job.h"

/* Stored. */
typedef enum {
    SUBJECT_OWNER,  /* who is in a short list */
    SUBJECT_SOURCE, /* of an audience; 0 for everyone, and for a long list */
    SUBJECT_CAUSE,  /* of an automatic push */
    SUBJECT_ACTOR,  /* whose name and words an automatic push carries, unless they are its source */
} subject_kind_t;

/* The job's keys in the index, as pairs of a subject and its kind. `cause` may be 0. */
ids_t subject_keys(arena_t *arena, const job_t *job, uint64_t cause);

/* Adds a row for each pair, for INSERT INTO push_subjects or for a condition on its key. */
void subject_add_rows(sql_t *rows, uint64_t job, usec_t created_at, ids_t keys);
void subject_add_conditions(sql_t *any, uint64_t job, usec_t created_at, ids_t keys);

/* Those of these causes that a job which is still kept had. Sorted. */
[[nodiscard]] bool subject_find_causes(task_t *task, ids_t causes, ids_t *known);

/* The unfinished jobs that had one of these causes. Sorted. */
[[nodiscard]] bool subject_find_unfinished(task_t *task, ids_t causes, ids_t *jobs);
