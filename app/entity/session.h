/* Sessions of users who signed in with a password. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

#define SESSION_PREFIX "bs_"

/* In the open transaction, with the user's row locked. A user's oldest sessions end beyond 100. */
[[nodiscard]] bool session_start(task_t *task, uint64_t user, str_t *token);

/* Fills in the viewer's user and session, or fails with PROBLEM_UNAUTHENTICATED. */
[[nodiscard]] bool session_verify(task_t *task, str_t text, viewer_t *viewer);

/* Both join an open transaction. `spared` may be 0. */
[[nodiscard]] bool session_end(task_t *task, uint64_t user, uint64_t session);
[[nodiscard]] bool session_end_all(task_t *task, uint64_t user, uint64_t spared);
