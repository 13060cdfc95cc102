/*
 * Device reports. A worker counts the table range by range on the analytics route, and keeps its
 * place in the database, so no statement is long and a report outlives the worker.
 */
#pragma once

#include "push/device/breakdown.h"
#include "store/chore.h"

typedef struct {
    usec_t started_at; /* 0 if there is no such report */
    usec_t finished_at;
    uint64_t next_owner;
    breakdown_t counts;
    str_t problem; /* why its last step failed, or empty */
} survey_t;

/* Begins a report. One that is running goes on instead, at once if it was waiting to try again. */
[[nodiscard]] bool survey_start(task_t *task);

[[nodiscard]] bool survey_read(task_t *task, survey_t *running, survey_t *finished);

extern const chore_kind_t survey_chore;
