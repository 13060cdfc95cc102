/* Whom a push is for: a list, or owners that a table gives in key order. */
#pragma once

#include "push/audience/filter.h"
#include "push/provider/settings.h"
#include "push/roster.h"

/* Above every owner. */
constexpr uint64_t OWNER_END = INT64_MAX;

/* Stored. */
typedef enum {
    AUDIENCE_USERS,
    AUDIENCE_DEVICES,
    AUDIENCE_TOKENS,
    AUDIENCE_ALL,
    AUDIENCE_FOLLOWERS,
    AUDIENCE_GROUP,
    AUDIENCE_TOPIC,
} audience_kind_t;

/* Ends in null. */
extern const char *const audience_kind_names[];

typedef struct {
    audience_kind_t kind;
    uint64_t source;     /* the user followed, the group, or the topic's key */
    uint64_t also_group; /* with followers: a group whose members count too */
    uint64_t actor;      /* whom the push is about: blocks and mutes of this user apply */
    str_t topic;
    const filter_t *filter; /* or null */

    /* Of a list. The entries are in the order of their owners, and only known until submitted. */
    size_t listed;
    const roster_entry_t *entries;
    const provider_t *provider; /* of raw tokens */
} audience_t;

static inline bool audience_is_list(const audience_t *audience)
{
    return audience->kind <= AUDIENCE_TOKENS;
}

/* These drop repeats. `entries` is sorted in place and kept; tokens must be normalised. */
audience_t audience_of_entries(audience_kind_t kind, roster_entry_t *entries, size_t count);
audience_t audience_of_users(arena_t *arena, ids_t users);
audience_t audience_of_tokens(arena_t *arena, const provider_t *provider, const str_t *tokens,
                              size_t count);

/* Gives entries that name devices their present owners, or 0 where there is no such device. */
[[nodiscard]] bool audience_find_owners(task_t *task, roster_entry_t *entries, size_t count);

/* The table that holds the owners of an audience that has a source, as `actor` under `target`. */
const char *audience_table(audience_kind_t kind);

/* Where a range that starts at `lo` ends after about `size` keys: OWNER_END if they run out. */
[[nodiscard]] bool audience_find_end(task_t *task, const audience_t *audience, uint64_t lo,
                                     size_t size, uint64_t *hi);

typedef struct {
    sql_t source;      /* what follows FROM, with WHERE; the devices are `d` */
    const char *owner; /* the column to order by */
} audience_range_t;

/* The devices of the owners from `lo` to `hi`, before the filter. Not for a list. */
audience_range_t audience_range(arena_t *arena, const audience_t *audience, uint64_t lo,
                                uint64_t hi);
