/* Checks operators' passwords, within limits on guessing. */
#pragma once

#include "admin/operator.h"

/*
 * An unknown name is throttled, timed and refused exactly like a wrong password. `who` is filled in
 * if the name is known, even when the password is wrong.
 */
[[nodiscard]] bool operator_check_password(task_t *task, str_t name, str_t password, str_t address,
                                           operator_t *who);
