/* What a job knows of its devices: final outcomes from the ledger, the rest from the queue. */
#pragma once

#include "push/job/slice.h"

/* One roster, from either. */
typedef struct {
    str_t roster;
    usec_t recorded_at;   /* 0 in the queue */
    const slice_t *slice; /* Null in the ledger */
} part_t;

typedef struct {
    part_t *at;
    size_t count;
    uint64_t hi; /* the least end of their ranges, that of strays aside */
} parts_t;

/*
 * The parts of the range that ends at `hi` and of the job's strays, those of the queue first. A
 * device that is recorded meanwhile can be in both, unless the job is locked.
 */
[[nodiscard]] bool ledger_read_range(task_t *task, uint64_t job, uint64_t hi, parts_t *parts);

/* The same for the range that holds `owner`. Parts of other ranges may come with them. */
[[nodiscard]] bool ledger_read_around(task_t *task, const job_t *job, uint64_t owner,
                                      parts_t *parts);

void ledger_add_row(sql_t *rows, const slice_t *slice, int64_t number, usec_t time, str_t roster);

/* Queues the rows in the open transaction. */
void ledger_write(task_t *task, const sql_t *rows);
