#include "entity/social.h"

#include "entity/edge_change.h"
#include "entity/membership.h"
#include "entity/visibility.h"

/* Bans and blocks are checked under the lock, so nothing is loaded first. */
bool social_follow(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    static combiner_t combiner = COMBINER(.body = edge_change_apply);
    edge_change_t change = edge_change_of(&follows, viewer->user, target, wanted);

    change.options = RELATION_UNBANNED;
    return edge_change_make(task, &combiner, change);
}

/* A member who stayed could go on reading a group whose owner can no longer see and remove them. */
static bool apply_block(task_t *task, void *arg)
{
    edge_t *block = arg;
    edge_t both_ways[] = {{.actor = block->actor, .target = block->target},
                          {.actor = block->target, .target = block->actor}};

    return relation_apply(task, &blocks, block, 1, 0) && edge_check_outcome(task, &blocks, block) &&
           (!block->wanted || (relation_apply(task, &follows, both_ways, COUNT_OF(both_ways), 0) &&
                               membership_part(task, block->actor, block->target)));
}

bool social_block(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    return txn_run(task, apply_block,
                   &(edge_t){.actor = viewer->user, .target = target, .wanted = wanted});
}

bool social_mute(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    static combiner_t combiner = COMBINER(.body = edge_change_apply);

    return edge_change_make(task, &combiner, edge_change_of(&mutes, viewer->user, target, wanted));
}

static bool load_liked_items(task_t *task, void *const *writes, size_t count)
{
    ids_t items = {};

    for (size_t i = 0; i < count; i++) {
        const edge_t *edge = &((const edge_change_t *)writes[i])->edge;

        ids_add(&task->arena, &items, edge->wanted ? edge->target : 0);
    }
    return see_items(task, &server_sight, items) != nullptr;
}

static bool admit_like(task_t *task, void *write)
{
    const edge_change_t *like = write;

    return !like->edge.wanted || see_item(task, like->viewer, like->edge.target) != nullptr;
}

bool social_like(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted)
{
    static combiner_t combiner =
        COMBINER(.look_ahead = load_liked_items, .admit = admit_like, .body = edge_change_apply);
    edge_change_t change = edge_change_of(&likes, viewer->user, target, wanted);

    /* The circle is loaded here, where it holds up nobody else. */
    change.viewer = viewer;
    return sight_open(task, viewer, &(sight_t){}) && edge_change_make(task, &combiner, change);
}
