/* The ways to name a user: an id, `me`, or `ext:` and the id that the app's own backend uses. */
#pragma once

#include "base/task.h"
#include "entity/viewer.h"

#define EXTERNAL_PREFIX "ext:"

constexpr int EXTERNAL_ID_MAX = 255; /* bytes */

/* For field_t's `check`. */
const char *user_ref_check(str_t ref);
const char *external_id_check(str_t external_id);

/*
 * Finds one user, or fails with PROBLEM_NOT_FOUND. With `create`, a server key makes an unknown
 * `ext:` user. Only their owner and server keys can look up by external id, unless a setting says
 * so.
 */
[[nodiscard]] bool user_ref_resolve(task_t *task, const viewer_t *viewer, str_t ref, bool create,
                                    uint64_t *id);

/* For a reader of a few users at once, who is left to find that an id names nobody. */
[[nodiscard]] bool user_ref_guess_all(task_t *task, const viewer_t *viewer, const str_t *refs,
                                      size_t count, uint64_t *ids);

/* Finds any number of users for a server, in batches. An unknown one gives id 0. */
[[nodiscard]] bool user_ref_resolve_all(task_t *task, const str_t *refs, size_t count,
                                        uint64_t *ids);

/*
 * Finds the users with these external ids, which may repeat, and creates those that are missing. It
 * joins an open transaction. Give it a few thousand at most.
 */
[[nodiscard]] bool user_ensure_external(task_t *task, const str_t *external_ids, size_t count,
                                        uint64_t *ids);

/* Finds one user by external id through the cache; 0 if there is none and `create` is false. */
[[nodiscard]] bool user_by_external_id(task_t *task, str_t external_id, bool create, uint64_t *id);

/* Notes that the open transaction changes whom an external id names. */
void user_ref_outdate(task_t *task, str_t external_id);
