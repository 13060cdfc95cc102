/* Users' reports of other users, items and comments, and the queue that moderators work through. */
#pragma once

#include "entity/entity.h"
#include "entity/timeline.h"

/* The numbers are stored. As the owners of a timeline, states start at 1. */
typedef enum {
    REPORT_OPEN = 1,
    REPORT_UPHELD,
    REPORT_DISMISSED,
} report_state_t;

/* From REPORT_OPEN on. */
extern const char *const report_state_names[];

typedef struct {
    value_t user;
    value_t item;
    value_t comment;
    value_t reason;
} report_input_t;

extern const shape_t report_create_shape;
extern const field_t report_fields[];
extern const entity_t report_entity;

/* Its owners are the states. */
extern const timeline_t report_queue;

/* While a user's report of something is open, reporting it again gives that one. */
[[nodiscard]] bool report_create(task_t *task, const viewer_t *viewer, const report_input_t *input,
                                 uint64_t *id);

/* This only files the report. Takedowns and bans are calls of their own. */
[[nodiscard]] bool report_set_state(task_t *task, uint64_t id, report_state_t state);

/* In the open transaction: deletes a bounded number of a user's reports. */
[[nodiscard]] bool report_clear_reporter(task_t *task, uint64_t reporter, bool *more);
