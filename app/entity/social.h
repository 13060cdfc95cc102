/* Following, blocking, muting and liking: who may, and what follows from it. */
#pragma once

#include "entity/relation.h"
#include "entity/viewer.h"

/* Each adds the tie if `wanted` and removes it if not, and can be repeated. */
typedef bool social_change_t(task_t *task, const viewer_t *viewer, uint64_t target, bool wanted);

[[nodiscard]] social_change_t social_follow;
[[nodiscard]] social_change_t
    social_block; /* also ends their follows, and takes each out of the other's groups */
[[nodiscard]] social_change_t social_mute;
[[nodiscard]] social_change_t social_like;
