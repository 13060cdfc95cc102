/* The life of an account: sign-up, edits, bans and deletion. Signing in is in sign_in.h. */
#pragma once

#include "entity/sign_in.h"
#include "entity/user.h"
#include "store/chore.h"

typedef struct {
    value_t handle;
    value_t password;
    value_t name;
    value_t bio;
    value_t avatar_url;
    value_t terms_version;
    value_t custom;
} user_input_t;

extern const shape_t sign_up_shape;
extern const shape_t user_edit_shape;

[[nodiscard]] bool account_create(task_t *task, const viewer_t *viewer, const user_input_t *input,
                                  signed_in_t *result);
[[nodiscard]] bool account_edit(task_t *task, const viewer_t *viewer, uint64_t id,
                                const user_input_t *input);

/* A banned user's credentials are refused, and the user and their content are hidden. */
[[nodiscard]] bool account_set_banned(task_t *task, uint64_t id, bool banned);

/* Hides the account and frees its names at once. A chore erases the rest in bounded steps. */
[[nodiscard]] bool account_delete(task_t *task, const viewer_t *viewer, uint64_t id);

extern const chore_kind_t account_erase_chore;

/* Fails unless the user may use the API: PROBLEM_UNAUTHENTICATED if gone, or PROBLEM_BANNED. */
[[nodiscard]] bool account_require_active(task_t *task, uint64_t id);

/* Fails with PROBLEM_TERMS_REQUIRED if there are terms that the user has not accepted. */
[[nodiscard]] bool account_require_terms(task_t *task, uint64_t id);
