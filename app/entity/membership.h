/* Joining and leaving groups: who may, and on whose behalf. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

/* Users join public groups and leave any; an owner adds and removes others. It can be repeated. */
[[nodiscard]] bool membership_set(task_t *task, const viewer_t *viewer, uint64_t group,
                                  uint64_t user, bool wanted);

/* In the open transaction, takes each of two users out of the groups that the other owns. */
[[nodiscard]] bool membership_part(task_t *task, uint64_t one, uint64_t other);
