/* Who may see what. Every list, entity, inbox row and push asks here, and nowhere else. */
#pragma once

#include "entity/circle.h"
#include "entity/comment.h"
#include "entity/group.h"
#include "entity/item.h"
#include "entity/user.h"
#include "entity/viewer.h"

/* A viewer with the ties that decide what they see. */
typedef struct {
    viewer_t viewer;
    circle_t circle;
} sight_t;

[[nodiscard]] bool sight_open(task_t *task, const viewer_t *viewer, sight_t *sight);

/* An entity with those that its visibility depends on. */
typedef struct {
    const group_t *group;
    const user_t *owner;
} seen_group_t;

typedef struct {
    const item_t *item;
    const user_t *author;
    const group_t *group; /* Null if it is in none */
} seen_item_t;

typedef struct {
    const comment_t *comment;
    const user_t *author;
    const item_t *item;
} seen_comment_t;

/* An absent user, given as null, is seen by nobody. */
bool may_see_user(const sight_t *sight, const user_t *user);

/*
 * Whether every follower of an item's author, or every member of its group, may see it, blocks
 * apart. A push asks this once for its whole audience.
 */
bool item_reaches_followers(const seen_item_t *item);
bool item_reaches_members(const seen_item_t *item);

/*
 * Look-ups by those rules, in a fixed number of batches. Each gives one result an id, zeroed where
 * the entity is absent or hidden, or null on failure.
 */
const user_t **see_users(task_t *task, const sight_t *sight, ids_t ids);
seen_group_t *see_groups(task_t *task, const sight_t *sight, ids_t ids);
seen_item_t *see_items(task_t *task, const sight_t *sight, ids_t ids);
seen_comment_t *see_comments(task_t *task, const sight_t *sight, ids_t ids);

/* The same for one. Null with PROBLEM_NOT_FOUND if it is absent or hidden. */
const user_t *see_user(task_t *task, const viewer_t *viewer, uint64_t id);
const seen_group_t *see_group(task_t *task, const viewer_t *viewer, uint64_t id);
const seen_item_t *see_item(task_t *task, const viewer_t *viewer, uint64_t id);
const seen_comment_t *see_comment(task_t *task, const viewer_t *viewer, uint64_t id);

/* Fails with PROBLEM_FORBIDDEN unless the viewer is `owner` or a server. */
[[nodiscard]] bool require_owner(task_t *task, const viewer_t *viewer, uint64_t owner);

/* For background work, which sees everything. */
extern const sight_t server_sight;
