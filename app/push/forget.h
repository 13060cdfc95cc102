/* Takes a deleted account out of the push half. */
#pragma once

#include "store/chore.h"

/* In the open transaction. The user's past pushes are left to the chore. */
[[nodiscard]] bool push_forget_user(task_t *task, uint64_t user);

extern const chore_kind_t push_forget_chore;
