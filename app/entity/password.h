/* Password hashes. Hashing is slow on purpose, so only a few threads may do it at once. */
#pragma once

#include "base/task.h"

constexpr int PASSWORD_MIN = 8;
constexpr int PASSWORD_MAX = 256;

[[nodiscard]] bool password_hash(task_t *task, str_t password, str_t *stored);

/* Takes as long when `stored` is empty, so the time does not tell whether an account exists. */
[[nodiscard]] bool password_verify(task_t *task, str_t password, str_t stored, bool *right);

/* Whether `stored` was made at another cost than the settings have now. */
bool password_is_outdated(str_t stored);
