#include "entity/visibility.h"

const sight_t server_sight = {.viewer = {.key = UINT64_MAX, .scopes = SCOPE_ALL}};

bool sight_open(task_t *task, const viewer_t *viewer, sight_t *sight)
{
    sight->viewer = *viewer;
    return circle_get(task, viewer->user, &sight->circle);
}

bool may_see_user(const sight_t *sight, const user_t *user)
{
    return user != nullptr &&
           (viewer_owns(&sight->viewer, user->id) ||
            (user->state == USER_ACTIVE && !ids_contain(sight->circle.blocked, user->id)));
}

static bool is_member(const sight_t *sight, const group_t *group)
{
    return group != nullptr && ids_contain(sight->circle.groups, group->id);
}

static bool may_enter(const sight_t *sight, const group_t *group)
{
    return group != nullptr && (group->visibility == GROUP_PUBLIC || is_member(sight, group) ||
                                viewer_is_server(&sight->viewer));
}

static bool may_see_group(const sight_t *sight, const seen_group_t *group)
{
    return may_see_user(sight, group->owner) && may_enter(sight, group->group);
}

static bool may_see_item(const sight_t *sight, const seen_item_t *seen)
{
    const item_t *item = seen->item;

    if (item == nullptr || !may_see_user(sight, seen->author)) {
        return false;
    }
    if (viewer_owns(&sight->viewer, item->author_id)) {
        return true;
    }
    if (item->state != ITEM_PUBLISHED || (item->group_id != 0 && !may_enter(sight, seen->group))) {
        return false;
    }

    switch (item->visibility) {
    case VISIBILITY_PUBLIC:
        return true;
    case VISIBILITY_FOLLOWERS:
        return ids_contain(sight->circle.following, item->author_id);
    case VISIBILITY_GROUP:
        return is_member(sight, seen->group);
    }
    return false;
}

bool item_reaches_followers(const seen_item_t *item)
{
    return item->item != nullptr &&
           may_see_item(&(sight_t){.circle.following = IDS_ONE(item->item->author_id)}, item);
}

bool item_reaches_members(const seen_item_t *item)
{
    return item->group != nullptr &&
           may_see_item(&(sight_t){.circle.groups = IDS_ONE(item->group->id)}, item);
}

/* The ids that a member of each record holds, with 0 for an absent record. */
static ids_t named_ids(task_t *task, const void **records, size_t count, size_t member)
{
    const ids_t ids = {.at = ARENA_NEW(&task->arena, uint64_t, count), .count = count};

    for (size_t i = 0; i < count; i++) {
        ids.at[i] =
            records[i] != nullptr ? *(const uint64_t *)((const char *)records[i] + member) : 0;
    }
    return ids;
}

/* Blockers that the rules could not find in the circle are absent. */
static const void **get_users(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **users = entity_get_all(task, &user_entity, ids);

    return users != nullptr && circle_drop_blockers(task, &sight->circle, ids, users) ? users
                                                                                      : nullptr;
}

/* Null if `records` is, so that a failure passes through. */
static const void **get_named_users(task_t *task, const sight_t *sight, const void **records,
                                    size_t count, size_t member)
{
    return records != nullptr ? get_users(task, sight, named_ids(task, records, count, member))
                              : nullptr;
}

const user_t **see_users(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **users = get_users(task, sight, ids);
    const user_t **seen = ARENA_NEW(&task->arena, const user_t *, ids.count);

    for (size_t i = 0; users != nullptr && i < ids.count; i++) {
        seen[i] = may_see_user(sight, users[i]) ? users[i] : nullptr;
    }
    return users != nullptr ? seen : nullptr;
}

seen_group_t *see_groups(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **groups = entity_get_all(task, &group_entity, ids);
    const void **owners =
        get_named_users(task, sight, groups, ids.count, offsetof(group_t, owner_id));
    seen_group_t *seen = ARENA_NEW(&task->arena, seen_group_t, ids.count);

    for (size_t i = 0; owners != nullptr && i < ids.count; i++) {
        const seen_group_t group = {groups[i], owners[i]};

        if (may_see_group(sight, &group)) {
            seen[i] = group;
        }
    }
    return owners != nullptr ? seen : nullptr;
}

seen_item_t *see_items(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **items = entity_get_all(task, &item_entity, ids);
    const void **authors =
        get_named_users(task, sight, items, ids.count, offsetof(item_t, author_id));
    const void **groups =
        authors != nullptr
            ? entity_get_all(task, &group_entity,
                             named_ids(task, items, ids.count, offsetof(item_t, group_id)))
            : nullptr;
    seen_item_t *seen = ARENA_NEW(&task->arena, seen_item_t, ids.count);

    for (size_t i = 0; groups != nullptr && i < ids.count; i++) {
        const seen_item_t item = {items[i], authors[i], groups[i]};

        if (may_see_item(sight, &item)) {
            seen[i] = item;
        }
    }
    return groups != nullptr ? seen : nullptr;
}

/* A comment is seen with its author and its item. A reply goes when its top comment does. */
seen_comment_t *see_comments(task_t *task, const sight_t *sight, ids_t ids)
{
    const void **comments = entity_get_all(task, &comment_entity, ids);
    const void **authors =
        get_named_users(task, sight, comments, ids.count, offsetof(comment_t, author_id));
    ids_t item_ids = {};
    ids_t top_ids = {};

    if (authors == nullptr) {
        return nullptr;
    }
    for (size_t i = 0; i < ids.count; i++) {
        const comment_t *comment = comments[i];

        ids_add(&task->arena, &item_ids, comment != nullptr ? comment->item_id : 0);
        ids_add(&task->arena, &top_ids,
                comment != nullptr && comment->parent_id != 0 ? comment->thread_id : 0);
    }

    const seen_item_t *items = see_items(task, sight, item_ids);
    const void **tops = items != nullptr ? entity_get_all(task, &comment_entity, top_ids) : nullptr;
    seen_comment_t *seen = ARENA_NEW(&task->arena, seen_comment_t, ids.count);

    for (size_t i = 0; tops != nullptr && i < ids.count; i++) {
        if ((top_ids.at[i] == 0 || tops[i] != nullptr) && items[i].item != nullptr &&
            may_see_user(sight, authors[i])) {
            seen[i] = (seen_comment_t){comments[i], authors[i], items[i].item};
        }
    }
    return tops != nullptr ? seen : nullptr;
}

static const void *unless_hidden(task_t *task, const entity_t *entity, const void *seen,
                                 bool hidden)
{
    if (hidden) {
        entity_not_found(task, entity);
    }
    return hidden ? nullptr : seen;
}

const user_t *see_user(task_t *task, const viewer_t *viewer, uint64_t id)
{
    sight_t sight;
    const user_t **seen =
        sight_open(task, viewer, &sight) ? see_users(task, &sight, IDS_ONE(id)) : nullptr;

    return seen != nullptr ? unless_hidden(task, &user_entity, *seen, *seen == nullptr) : nullptr;
}

const seen_group_t *see_group(task_t *task, const viewer_t *viewer, uint64_t id)
{
    sight_t sight;
    const seen_group_t *seen =
        sight_open(task, viewer, &sight) ? see_groups(task, &sight, IDS_ONE(id)) : nullptr;

    return unless_hidden(task, &group_entity, seen, seen != nullptr && seen->group == nullptr);
}

const seen_item_t *see_item(task_t *task, const viewer_t *viewer, uint64_t id)
{
    sight_t sight;
    const seen_item_t *seen =
        sight_open(task, viewer, &sight) ? see_items(task, &sight, IDS_ONE(id)) : nullptr;

    return unless_hidden(task, &item_entity, seen, seen != nullptr && seen->item == nullptr);
}

const seen_comment_t *see_comment(task_t *task, const viewer_t *viewer, uint64_t id)
{
    sight_t sight;
    const seen_comment_t *seen =
        sight_open(task, viewer, &sight) ? see_comments(task, &sight, IDS_ONE(id)) : nullptr;

    return unless_hidden(task, &comment_entity, seen, seen != nullptr && seen->comment == nullptr);
}

bool require_owner(task_t *task, const viewer_t *viewer, uint64_t owner)
{
    return viewer_owns(viewer, owner) ||
           FAIL(task, PROBLEM_FORBIDDEN, "only its owner may do this");
}
