/* The app's own JWTs, for teams whose users already sign in elsewhere. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

/* Fills in the viewer's user, made on first sight, or fails with PROBLEM_UNAUTHENTICATED. */
[[nodiscard]] bool app_token_verify(task_t *task, str_t text, viewer_t *viewer);
