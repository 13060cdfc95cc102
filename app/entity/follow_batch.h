/* Follows that a server adds and removes in bulk: in one transaction, without events or limits. */
#pragma once

#include "entity/relation.h"

typedef struct {
    value_t add;
    value_t remove;
} follow_batch_t;

extern const shape_t follow_batch_shape;

/* `outcomes` gets an edge_outcome_t for each entry of `add`, and then of `remove`. */
[[nodiscard]] bool follow_batch_apply(task_t *task, const follow_batch_t *input, ids_t *outcomes);
