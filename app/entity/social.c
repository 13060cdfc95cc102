#include "entity/social.h"

#include <inttypes.h>

#include "entity/settings.h"
#include "entity/visibility.h"
#include "store/combiner.h"

typedef struct {
    const relation_t *relation;
    edge_t edge;
} change_t;

/* All changes that meet in one combiner are of one relation. */
static bool apply_changes(task_t *task, void *const *writes, size_t count)
{
    edge_t edges[COMBINER_MAX_BATCH];

    for (size_t i = 0; i < count; i++) {
        edges[i] = ((const change_t *)writes[i])->edge;
    }
    if (!relation_apply(task, ((const change_t *)writes[0])->relation, edges, count, 0)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        ((change_t *)writes[i])->edge.outcome = edges[i].outcome;
    }
    return true;
}

static combiner_t follow_combiner = COMBINER(apply_changes);
static combiner_t mute_combiner = COMBINER(apply_changes);
static combiner_t like_combiner = COMBINER(apply_changes);
static combiner_t member_combiner = COMBINER(apply_changes);

bool social_check_outcome(task_t *task, const relation_t *relation, const edge_t *edge)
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

static bool change(task_t *task, combiner_t *combiner, const relation_t *relation, uint64_t actor,
                   uint64_t target, bool wanted)
{
    change_t write = {relation, {.actor = actor, .target = target, .wanted = wanted}};

    return combiner_run(task, combiner, &write) &&
           social_check_outcome(task, relation, &write.edge);
}

/* Blocks are checked under the lock, so the circle, which every follow outdates, is not loaded. */
bool social_follow(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    return (!wanted || see_user(task, &(viewer_t){0}, target) != NULL) &&
           change(task, &follow_combiner, &follows, viewer->user, target, wanted);
}

/* Or a member could go on reading a group whose owner can no longer see, and so remove, them. */
static bool leave_each_others_groups(task_t *task, uint64_t one, uint64_t other)
{
    rows_t rows;

    if (!db_select(
            task, &rows,
            SQL("SELECT m.actor, m.target FROM user_groups g JOIN members m ON m.target = g.id "
                "WHERE g.owner_id IN (?, ?) AND m.actor IN (?, ?) AND m.actor <> g.owner_id",
                one, other, one, other))) {
        return false;
    }
    return relation_remove_rows(task, &members, &rows);
}

static bool apply_block(task_t *task, void *arg)
{
    edge_t *block = arg;
    edge_t both_ways[] = {{.actor = block->actor, .target = block->target},
                          {.actor = block->target, .target = block->actor}};

    return relation_apply(task, &blocks, block, 1, 0) &&
           social_check_outcome(task, &blocks, block) &&
           (!block->wanted || (relation_apply(task, &follows, both_ways, COUNT_OF(both_ways), 0) &&
                               leave_each_others_groups(task, block->actor, block->target)));
}

bool social_block(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    return txn_run(task, apply_block,
                   &(edge_t){.actor = viewer->user, .target = target, .wanted = wanted});
}

bool social_mute(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    return change(task, &mute_combiner, &mutes, viewer->user, target, wanted);
}

bool social_like(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    return (!wanted || see_item(task, viewer, target) != NULL) &&
           change(task, &like_combiner, &likes, viewer->user, target, wanted);
}

/* Leaving needs no sight of the group, so that it can be repeated and works after a block. */
static bool check_leaving(task_t *task, uint64_t group_id, uint64_t user)
{
    const void **group = entity_get_all(task, &group_entity, IDS_ONE(group_id));

    return group != NULL && (group[0] == NULL || ((const group_t *)group[0])->owner_id != user ||
                             FAIL(task, PROBLEM_CONFLICT, "an owner cannot leave the group"));
}

/* Members get a group's items in their feed, so nobody is put into one that they could join. */
static bool check_adding(task_t *task, const viewer_t *viewer, const group_t *group, uint64_t user)
{
    circle_t circle;

    if (see_user(task, viewer, user) == NULL || !circle_get(task, user, &circle)) {
        return false;
    }
    return viewer->key != 0 || group->visibility == GROUP_PRIVATE ||
           ids_contain(circle.following, group->owner_id) ||
           ids_contain(circle.groups, group->id) ||
           FAIL(task, PROBLEM_FORBIDDEN,
                "only followers can be added to a public group; others join it themselves");
}

static bool check_membership_change(task_t *task, const viewer_t *viewer, uint64_t group_id,
                                    uint64_t user, bool wanted)
{
    if (viewer->user == user && !wanted) {
        return true;
    }

    const seen_group_t *seen = see_group(task, viewer, group_id);

    return seen != NULL &&
           (viewer->user == user || (require_owner(task, viewer, seen->group->owner_id) &&
                                     (!wanted || check_adding(task, viewer, seen->group, user))));
}

bool social_set_member(task_t *task, const viewer_t *viewer, uint64_t group, uint64_t user,
                       bool wanted)
{
    return check_membership_change(task, viewer, group, user, wanted) &&
           (wanted || check_leaving(task, group, user)) &&
           change(task, &member_combiner, &members, user, group, wanted);
}
