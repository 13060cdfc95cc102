/* Counts that are kept in a column, and change in the transaction that changes what they count. */
#pragma once

#include "entity/entity.h"

typedef struct {
    const entity_t *entity; /* the record that shows it, or just names its table */
    const char *column;
} counter_t;

/* Queues the change: `step` for each time that an id is in `ids`. */
void counter_add(task_t *task, const counter_t *counter, ids_t ids, int64_t step);
