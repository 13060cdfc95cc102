/*
 * What an export calls a user or an item that has no external id: `belfry:ID:CREATED_AT`.
 *
 * An import into the same database finds the row by it. Another database may well have that id, but
 * not with that microsecond, so there it is an external id like any other.
 */
#pragma once

#include "base/task.h"

#define ALIAS_PREFIX "belfry:"

/* SQL for the external id of the row `t`, or else its alias. */
#define EXTERNAL_ID_OR_ALIAS(t) \
    "COALESCE(" t ".external_id, CONCAT('" ALIAS_PREFIX "', " t ".id, ':', " t ".created_at))"

/* These set `ids[i]` where `names[i]` is the alias of a row, and leave the others alone. */
[[nodiscard]] bool alias_find_users(task_t *task, const str_t *names, size_t count, uint64_t *ids);
[[nodiscard]] bool alias_find_items(task_t *task, const str_t *names, size_t count, uint64_t *ids);

/* Like user_ensure_external(), for names that may be aliases. */
[[nodiscard]] bool alias_ensure_users(task_t *task, const str_t *names, size_t count,
                                      uint64_t *ids);
