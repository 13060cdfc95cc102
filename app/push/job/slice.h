/* Slices: the rows of the queue. Each is what is left to do for a range of one job's owners. */
#pragma once

#include "push/job/job.h"

/* Stored. */
typedef enum {
    STAGE_UNCUT,  /* the rest of the audience, from `lo` on */
    STAGE_RANGE,  /* the audience from `lo` to `hi` */
    STAGE_LISTED, /* the users, device ids or raw tokens of its roster */
    STAGE_HELD,   /* the devices of its roster, which the job already counts as pending */
} stage_t;

/* sql/0003_push.sql explains the members. */
typedef struct {
    uint64_t job;
    uint64_t hi;
    int64_t number;
    uint64_t lo;
    lane_kind_t lane;
    stage_t stage;
    size_t size;
    str_t provider;
    reason_t reason;
    str_t detail;
    uint32_t attempts;
    usec_t ready_at;
    usec_t expires_at;
    usec_t due_at;
    uint64_t lease;
    uint32_t step;
    str_t roster;
} slice_t;

/* The `lo` and `hi` of the slices and ledger parts of strays, whoever owns them. No owner is 0. */
constexpr uint64_t STRAY_RANGE = 0;

/* Whether it is one of several ranges that are yet to be read. */
static inline bool slice_is_part_of_scan(const slice_t *slice)
{
    return slice->stage == STAGE_RANGE && (slice->lo != 0 || slice->hi != OWNER_END);
}

typedef struct {
    slice_t *at;
    size_t count;
} slices_t;

/* Picks slices by their keys. */
typedef struct {
    ids_t whole_jobs; /* most slices are a job's only one, and a list of those is cheap to run */
    sql_t others;
} slice_keys_t;

static inline slice_keys_t slice_keys_new(arena_t *arena)
{
    return (slice_keys_t){.others = sql_new(arena)};
}

static inline bool slice_keys_are_empty(const slice_keys_t *keys)
{
    return keys->whole_jobs.count == 0 && sql_is_empty(&keys->others);
}

void slice_keys_add(slice_keys_t *keys, const slice_t *slice);

/* As a condition, in brackets. */
sql_t slice_keys_sql(const slice_keys_t *keys);

/* In the order of their keys. `condition` is what follows WHERE. */
[[nodiscard]] bool slice_select(task_t *task, slices_t *slices, query_t condition);

void slice_add_row(sql_t *rows, const slice_t *slice);

/* Queues the rows in the open transaction. Each is new, or replaces one that is locked. */
void slice_write(task_t *task, const sql_t *rows);
