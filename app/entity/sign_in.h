/* Signing in with a password, changing it, and resetting it with a one-time code. */
#pragma once

#include "base/field.h"
#include "base/task.h"
#include "entity/viewer.h"

typedef struct {
    value_t handle;
    value_t password;
    value_t current_password;
    value_t code;
} credentials_t;

extern const shape_t sign_in_shape;
extern const shape_t password_change_shape;
extern const shape_t password_reset_shape;

typedef struct {
    uint64_t user;
    str_t token;
} signed_in_t;

/* An unknown handle is throttled, timed and refused exactly like a wrong password. */
[[nodiscard]] bool sign_in(task_t *task, const credentials_t *input, str_t address,
                           signed_in_t *result);

/* Ends the user's other sessions. */
[[nodiscard]] bool sign_in_change_password(task_t *task, const viewer_t *viewer,
                                           const credentials_t *input);

/* A new code voids the last. Getting it to the user is the caller's business. */
[[nodiscard]] bool sign_in_issue_code(task_t *task, uint64_t user, str_t *code, usec_t *expires_at);

/* Ends all of the user's sessions, and starts one. */
[[nodiscard]] bool sign_in_reset(task_t *task, const credentials_t *input, signed_in_t *result);
