#include "entity/membership.h"

#include "entity/edge_change.h"
#include "entity/visibility.h"

static bool change(task_t *task, uint64_t group, uint64_t user, bool wanted)
{
    static combiner_t combiner = COMBINER(.body = edge_change_apply);

    return edge_change_make(task, &combiner, edge_change_of(&members, user, group, wanted));
}

static bool depart(task_t *task, void *arg)
{
    edge_t *membership = arg;
    edge_t departure = {.actor = membership->actor, .target = membership->target, .wanted = true};

    return relation_apply(task, &members, membership, 1, 0) &&
           (membership->outcome != EDGE_CHANGED ||
            relation_apply(task, &departures, &departure, 1, 0));
}

/* It needs no sight of the group, so that it can be repeated and works after a block. */
static bool take_out(task_t *task, uint64_t group_id, uint64_t user, bool by_choice)
{
    const void **found = entity_get_all(task, &group_entity, IDS_ONE(group_id));

    if (found == nullptr) {
        return false;
    }

    const group_t *group = found[0];

    if (group != nullptr && group->owner_id == user) {
        return FAIL(task, PROBLEM_CONFLICT, "an owner cannot leave the group");
    }
    if (by_choice && group != nullptr && group->visibility == GROUP_PRIVATE) {
        return txn_run(task, depart, &(edge_t){.actor = user, .target = group_id});
    }
    return change(task, group_id, user, false);
}

static bool check_has_not_left(task_t *task, uint64_t group, uint64_t user)
{
    uint64_t left = 0;

    return db_select_number(
               task, &left,
               SQL("SELECT 1 FROM departures WHERE target = ? AND actor = ?", group, user)) &&
           (left == 0 ||
            FAIL(task, PROBLEM_FORBIDDEN,
                 "this user left the group, and can be added again only as your follower"));
}

/*
 * Members get a group's items in their feed, which a follower has asked for. Nobody else is put
 * into a group that they could join, or back into one that they left.
 */
static bool check_adding(task_t *task, const viewer_t *viewer, const group_t *group, uint64_t user)
{
    circle_t circle;

    if (see_user(task, viewer, user) == nullptr || !circle_get(task, user, &circle)) {
        return false;
    }
    if (viewer->key != 0 || ids_contain(circle.following, group->owner_id) ||
        ids_contain(circle.groups, group->id)) {
        return true;
    }
    return group->visibility == GROUP_PRIVATE
               ? check_has_not_left(task, group->id, user)
               : FAIL(task, PROBLEM_FORBIDDEN,
                      "only followers can be added to a public group; others join it themselves");
}

bool membership_set(task_t *task, const viewer_t *viewer, uint64_t group, uint64_t user,
                    bool wanted)
{
    const bool own = viewer->user == user;

    if (own && !wanted) {
        return take_out(task, group, user, true);
    }

    const seen_group_t *seen = see_group(task, viewer, group);

    if (seen == nullptr || !(own || require_owner(task, viewer, seen->group->owner_id))) {
        return false;
    }
    if (!wanted) {
        return take_out(task, group, user, false);
    }
    return (own || check_adding(task, viewer, seen->group, user)) &&
           change(task, group, user, true);
}

bool membership_part(task_t *task, uint64_t one, uint64_t other)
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
