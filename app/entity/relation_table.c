#include "entity/group.h"
#include "entity/item.h"
#include "entity/relation.h"
#include "entity/user.h"

#define RELATION_TABLE(self)                                         \
    .table = #self,                                                  \
    .by_actor = {.table = #self,                                     \
                 .index = "by_actor",                                \
                 .owner = "actor",                                   \
                 .time = "created_at",                               \
                 .id = "target",                                     \
                 TIMELINE_CACHES(self.by_actor, #self " by actor")}, \
    .by_target = {.table = #self,                                    \
                  .index = "by_target",                              \
                  .owner = "target",                                 \
                  .time = "created_at",                              \
                  .id = "actor",                                     \
                  TIMELINE_CACHES(self.by_target, #self " by target")}

const relation_t follows = {
    RELATION_TABLE(follows),
    .target = &user_entity,
    .actor_count = {&user_counts_entity, "following_count"},
    .target_count = {&user_counts_entity, "follower_count"},
    .added = EVENT_FOLLOWED,
    .removed = EVENT_UNFOLLOWED,
    .in_actor_circle = true,
    .barred_by_block = true,
};

const relation_t blocks = {
    RELATION_TABLE(blocks),
    .target = &user_entity,
    .actor_count = {&user_counts_entity, "block_count"},
    .in_actor_circle = true,
    .in_target_circle = true,
};

const relation_t mutes = {
    RELATION_TABLE(mutes),
    .target = &user_entity,
    .actor_count = {&user_counts_entity, "mute_count"},
    .in_actor_circle = true,
};

const relation_t likes = {
    RELATION_TABLE(likes),
    .target = &item_entity,
    .target_count = {&item_counts_entity, "like_count"},
    .added = EVENT_LIKED,
    .removed = EVENT_UNLIKED,
};

const relation_t members = {
    RELATION_TABLE(members),
    .target = &group_entity,
    .actor_count = {&user_counts_entity, "group_count"},
    .target_count = {&group_counts_entity, "member_count"},
    .in_actor_circle = true,
};

const relation_t departures = {
    RELATION_TABLE(departures),
    .target = &group_entity,
};
