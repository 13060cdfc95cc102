/* Password hashes. Hashing is slow on purpose, so only a few threads may do it at once. */
#pragma once

#include "base/task.h"

enum {
    PASSWORD_MIN = 8,
    PASSWORD_MAX = 256,
};

MUST_CHECK bool password_hash(task_t *task, str_t password, str_t *stored);

/* Takes as long when `stored` is empty, so the time does not tell whether an account exists. */
MUST_CHECK bool password_verify(task_t *task, str_t password, str_t stored, bool *right);

/* Whether `stored` was made at another cost than the settings have now. */
bool password_is_outdated(str_t stored);
