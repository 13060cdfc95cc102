#include "entity/edge_change.h"

#include <inttypes.h>

#include "entity/settings.h"

bool edge_change_apply(task_t *task, void *const *writes, size_t count)
{
    const edge_change_t *first = writes[0];
    edge_t edges[COMBINER_MAX_BATCH];

    for (size_t i = 0; i < count; i++) {
        edges[i] = ((const edge_change_t *)writes[i])->edge;
    }
    if (!relation_apply(task, first->relation, edges, count, first->options)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        ((edge_change_t *)writes[i])->edge.outcome = edges[i].outcome;
    }
    return true;
}

bool edge_check_outcome(task_t *task, const relation_t *relation, const edge_t *edge)
{
    if (edge->wanted && edge->actor == edge->target) {
        return FAIL(task, PROBLEM_CONFLICT, "users cannot do this to themselves");
    }
    if (edge->outcome == EDGE_AT_LIMIT) {
        return FAIL(task, PROBLEM_LIMIT_REACHED, "a user can have at most %" PRId64 " of these",
                    content_settings.max_following);
    }
    return (edge->outcome != EDGE_NO_END && edge->outcome != EDGE_BLOCKED) ||
           entity_not_found(task, relation->target);
}

edge_change_t edge_change_of(const relation_t *relation, uint64_t actor, uint64_t target,
                             bool wanted)
{
    return (edge_change_t){relation, .edge = {.actor = actor, .target = target, .wanted = wanted}};
}

bool edge_change_make(task_t *task, combiner_t *combiner, edge_change_t change)
{
    if (!combiner_run(task, combiner, &change)) {
        return false;
    }

    /* The batch wrote for others. This edge may be another host's work, unknown to the cache. */
    if (change.edge.outcome == EDGE_UNCHANGED) {
        task->must_see = MAX(task->must_see, task->wrote);
    }
    return edge_check_outcome(task, change.relation, &change.edge);
}
