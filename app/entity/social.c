#include "entity/social.h"

#include <inttypes.h>

#include "entity/settings.h"
#include "entity/visibility.h"
#include "store/combiner.h"

typedef struct {
    const relation_t *relation;
    edge_t edge;
    unsigned options;
    const viewer_t *viewer;
} change_t;

/* All changes that meet in one combiner are of one relation. */
static bool apply_changes(task_t *task, void *const *writes, size_t count)
{
    const change_t *first = writes[0];
    edge_t edges[COMBINER_MAX_BATCH];

    for (size_t i = 0; i < count; i++) {
        edges[i] = ((const change_t *)writes[i])->edge;
    }
    if (!relation_apply(task, first->relation, edges, count, first->options)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        ((change_t *)writes[i])->edge.outcome = edges[i].outcome;
    }
    return true;
}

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

static change_t change_of(const relation_t *relation, uint64_t actor, uint64_t target, bool wanted)
{
    return (change_t){relation, .edge = {.actor = actor, .target = target, .wanted = wanted}};
}

static bool make_change(task_t *task, combiner_t *combiner, change_t change)
{
    if (!combiner_run(task, combiner, &change)) {
        return false;
    }

    /* The batch wrote for others. This edge may be another host's work, unknown to the cache. */
    if (change.edge.outcome == EDGE_UNCHANGED) {
        task->must_see = MAX(task->must_see, task->wrote);
    }
    return social_check_outcome(task, change.relation, &change.edge);
}

/* Bans and blocks are checked under the lock, so nothing is loaded first. */
bool social_follow(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    static combiner_t combiner = COMBINER(.body = apply_changes);
    change_t change = change_of(&follows, viewer->user, target, wanted);

    change.options = RELATION_UNBANNED;
    return make_change(task, &combiner, change);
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
    static combiner_t combiner = COMBINER(.body = apply_changes);

    return make_change(task, &combiner, change_of(&mutes, viewer->user, target, wanted));
}

static bool load_liked_items(task_t *task, void *const *writes, size_t count)
{
    ids_t items = {0};

    for (size_t i = 0; i < count; i++) {
        const edge_t *edge = &((const change_t *)writes[i])->edge;

        ids_add(&task->arena, &items, edge->wanted ? edge->target : 0);
    }
    return see_items(task, &server_sight, items) != NULL;
}

static bool admit_like(task_t *task, void *write)
{
    const change_t *like = write;

    return !like->edge.wanted || see_item(task, like->viewer, like->edge.target) != NULL;
}

bool social_like(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    static combiner_t combiner =
        COMBINER(.look_ahead = load_liked_items, .admit = admit_like, .body = apply_changes);
    change_t change = change_of(&likes, viewer->user, target, wanted);

    /* The circle is loaded here, where it holds up nobody else. */
    change.viewer = viewer;
    return sight_open(task, viewer, &(sight_t){0}) && make_change(task, &combiner, change);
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
    static combiner_t combiner = COMBINER(.body = apply_changes);

    return check_membership_change(task, viewer, group, user, wanted) &&
           (wanted || check_leaving(task, group, user)) &&
           make_change(task, &combiner, change_of(&members, user, group, wanted));
}
