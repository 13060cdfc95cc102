/* Server keys. Only a hash of each is stored, so a key is shown once. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

#define SERVER_KEY_PREFIX "bk_"

/* In the order of the bits of scope_t. Ends in null. */
extern const char *const scope_names[];

typedef struct {
    uint64_t id;
    str_t name;
    uint32_t scopes;
    usec_t created_at;
    usec_t revoked_at; /* or 0 */
} server_key_info_t;

[[nodiscard]] bool server_key_create(task_t *task, str_t name, uint32_t scopes, str_t *token);

/* Oldest first, revoked ones included. */
[[nodiscard]] bool server_key_list(task_t *task, server_key_info_t **keys, size_t *count);

[[nodiscard]] bool server_key_revoke(task_t *task, uint64_t id);

/* Reads the keys that may see metrics through the cache, for the hot set. */
[[nodiscard]] bool server_key_read_monitors(task_t *task);

/* Whether the token was made here at all. It costs no look-up. */
[[nodiscard]] bool server_key_is_genuine(task_t *task, str_t token);

/* An id that is no key's passes: the console acts under its operators' ids. */
[[nodiscard]] bool server_key_require_unrevoked(task_t *task, uint64_t id);

/* Fills in the viewer's key and scopes, or fails with PROBLEM_UNAUTHENTICATED. */
[[nodiscard]] bool server_key_verify(task_t *task, str_t text, viewer_t *viewer);
