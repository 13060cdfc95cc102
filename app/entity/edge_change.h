/* One caller's change to one edge, in a transaction that it shares with others. */
#pragma once

#include "entity/relation.h"
#include "entity/viewer.h"
#include "store/combiner.h"

typedef struct {
    const relation_t *relation;
    edge_t edge;
    unsigned options;
    const viewer_t *viewer;
} edge_change_t;

edge_change_t edge_change_of(const relation_t *relation, uint64_t actor, uint64_t target,
                             bool wanted);

/* A combiner's body. All changes that meet in one combiner are of one relation. */
bool edge_change_apply(task_t *task, void *const *writes, size_t count);

/* A refusal is a problem. */
[[nodiscard]] bool edge_change_make(task_t *task, combiner_t *combiner, edge_change_t change);

/* Turns an outcome that is a refusal into a problem. */
[[nodiscard]] bool edge_check_outcome(task_t *task, const relation_t *relation, const edge_t *edge);
