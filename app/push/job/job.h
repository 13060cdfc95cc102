/* A job: one push to one audience, from its acceptance until its ledger is pruned. */
#pragma once

#include "push/audience/audience.h"
#include "push/settings.h"
#include "store/txn.h"

/* These three are stored. */
typedef enum {
    LANE_NORMAL,
    LANE_URGENT,
    LANE_BULK,
    LANES,
} lane_kind_t;

typedef enum {
    ORIGIN_BROADCAST, /* asked for, to an audience that is no list */
    ORIGIN_DIRECT,    /* asked for, to a list */
    ORIGIN_AUTOMATIC,
    ORIGINS,
} origin_t;

typedef enum {
    CONTROL_GO,
    CONTROL_PAUSED,
    CONTROL_CANCELLED,
} control_t;

/* These end in null. */
extern const char *const lane_names[];
extern const char *const origin_names[];

constexpr int JOB_SHARDS = 4; /* of the index by age */

/* What changes while a job runs. Its row is the first lock of every transaction on its slices. */
typedef struct {
    uint64_t job;
    control_t control;
    usec_t started_at;
    usec_t finished_at;
    usec_t paced_until;
    int64_t open_slices;
    int64_t last_number;
    int64_t counts[OUTCOMES_COUNTED];
} progress_t;

/* sql/0003_push.sql explains the members. */
typedef struct {
    uint64_t id;
    origin_t origin;
    usec_t created_at;
    str_t label;
    lane_kind_t lane;
    str_t category;
    audience_t audience;
    str_t filter;
    str_t message;
    bool verbatim;
    bool too_soon;
    usec_t due_at;
    usec_t local_time;
    usec_t ttl;
    uint32_t rate;
    uint64_t estimated;
    uint64_t delivered;
    uint64_t opened;
    progress_t progress;
} job_t;

typedef struct {
    job_t *at;
    size_t count;
} jobs_t;

/* In the order of their ids. Those that do not exist are left out. */
[[nodiscard]] bool job_load_all(task_t *task, ids_t ids, jobs_t *jobs);

/* PROBLEM_NOT_FOUND if there is none. */
[[nodiscard]] bool job_load(task_t *task, uint64_t id, job_t *job);

/* Null if it is not among them. */
const job_t *job_among(jobs_t jobs, uint64_t id);

/* The columns of INSERT, and one row for its VALUES. */
extern const char job_columns[];
void job_add_row(sql_t *rows, const job_t *job, ids_t subjects);

/* When the last of its devices expires. */
usec_t job_expires_at(const job_t *job);

/* The most recipients that one of its slices should have. */
size_t job_slice_size(const job_t *job);

typedef struct {
    progress_t *at;
    size_t count;
} progresses_t;

/* Locks jobs in the open transaction, in the order of their ids. */
[[nodiscard]] bool job_lock(task_t *task, ids_t ids, progresses_t *locked);

/* Null if it is not among them. */
progress_t *job_progress_among(progresses_t locked, uint64_t id);

/* Writes back what job_lock() read. */
void job_save(task_t *task, progresses_t locked);
