#include "push/audience/audience.h"

#include <stdlib.h>

#include "push/lookup.h"
#include "store/db.h"

constexpr int NAMES_A_STATEMENT = 5000;

const char *const audience_kind_names[] = {
    "users", "devices", "tokens", "all", "followers_of", "group", "topic", nullptr,
};

static int compare_entries(const void *left, const void *right)
{
    const roster_entry_t *a = left;
    const roster_entry_t *b = right;

    return a->owner != b->owner ? COMPARE(a->owner, b->owner) : str_compare(a->name, b->name);
}

audience_t audience_of_entries(audience_kind_t kind, roster_entry_t *entries, size_t count)
{
    size_t kept = 0;

    qsort(entries, count, sizeof(*entries), compare_entries);
    for (size_t i = 0; i < count; i++) {
        if (kept == 0 || compare_entries(&entries[kept - 1], &entries[i]) != 0) {
            entries[kept++] = entries[i];
        }
    }
    return (audience_t){.kind = kind, .listed = kept, .entries = entries};
}

audience_t audience_of_users(arena_t *arena, ids_t users)
{
    roster_entry_t *entries = ARENA_NEW(arena, roster_entry_t, users.count);

    for (size_t i = 0; i < users.count; i++) {
        entries[i].owner = users.at[i];
    }
    return audience_of_entries(AUDIENCE_USERS, entries, users.count);
}

audience_t audience_of_tokens(arena_t *arena, const provider_t *provider, const str_t *tokens,
                              size_t count)
{
    roster_entry_t *entries = ARENA_NEW(arena, roster_entry_t, count);

    for (size_t i = 0; i < count; i++) {
        entries[i] = roster_token_entry(tokens[i]);
    }

    audience_t audience = audience_of_entries(AUDIENCE_TOKENS, entries, count);

    audience.provider = provider;
    return audience;
}

static void note_owner(void *by_name, const str_t *cells, size_t)
{
    roster_entry_t *entry = lookup_get(by_name, cells[0]);

    entry->owner = cell_u64(cells[1]);
}

bool audience_find_owners(task_t *task, roster_entry_t *entries, size_t count)
{
    lookup_t by_name = {.arena = &task->arena};
    sql_t names = sql_new(&task->arena);

    for (size_t i = 0; i < count; i++) {
        entries[i].owner = 0;
        lookup_put(&by_name, entries[i].name, &entries[i]);
        sql_join(&names, ",", SQL("?", entries[i].name));
        if ((i + 1) % NAMES_A_STATEMENT != 0 && i + 1 < count) {
            continue;
        }
        if (!db_scan(task, note_owner, &by_name,
                     SQL("SELECT device_id, owner FROM devices WHERE device_id IN (?)", &names))) {
            return false;
        }
        names.text.len = 0;
    }

    /* A name that repeats was filled in only once. */
    for (size_t i = 0; i < count; i++) {
        const roster_entry_t *filled = lookup_get(&by_name, entries[i].name);

        entries[i].owner = MAX(entries[i].owner, filled->owner);
    }
    return true;
}

const char *audience_table(audience_kind_t kind)
{
    return kind == AUDIENCE_FOLLOWERS ? "follows"
           : kind == AUDIENCE_GROUP   ? "members"
                                      : "subscriptions";
}

/* The offset is bounded, and counts index entries without reading them out. */
static bool find_end_in(task_t *task, audience_kind_t kind, uint64_t source, uint64_t lo,
                        size_t size, uint64_t *hi)
{
    uint64_t last = 0;
    const bool ok =
        kind == AUDIENCE_ALL
            ? db_select_number(task, &last,
                               SQL("SELECT owner FROM devices FORCE INDEX (PRIMARY) "
                                   "WHERE owner >= ? ORDER BY owner LIMIT 1 OFFSET ?",
                                   lo, size - 1))
            : db_select_number(task, &last,
                               SQL("SELECT actor FROM ? FORCE INDEX (PRIMARY) WHERE target = ? "
                                   "AND actor >= ? ORDER BY actor LIMIT 1 OFFSET ?",
                                   sql_raw(audience_table(kind)), source, lo, size - 1));

    *hi = last != 0 ? MIN(*hi, last) : *hi;
    return ok;
}

bool audience_find_end(task_t *task, const audience_t *audience, uint64_t lo, size_t size,
                       uint64_t *hi)
{
    *hi = OWNER_END;
    return find_end_in(task, audience->kind, audience->source, lo, size, hi) &&
           (audience->also_group == 0 ||
            find_end_in(task, AUDIENCE_GROUP, audience->also_group, lo, size, hi));
}

audience_range_t audience_range(arena_t *arena, const audience_t *audience, uint64_t lo,
                                uint64_t hi)
{
    audience_range_t range = {.source = sql_new(arena), .owner = "s.actor"};

    if (audience->kind == AUDIENCE_ALL) {
        range.owner = "d.owner";
        sql_add(&range.source,
                SQL("devices d FORCE INDEX (PRIMARY) WHERE d.owner BETWEEN ? AND ?", lo, hi));
    } else if (audience->also_group == 0) {
        sql_add(&range.source,
                SQL("? s FORCE INDEX (PRIMARY) STRAIGHT_JOIN devices d FORCE INDEX (PRIMARY) "
                    "ON d.owner = s.actor "
                    "WHERE s.target = ? AND s.actor BETWEEN ? AND ? AND s.actor <> ?",
                    sql_raw(audience_table(audience->kind)), audience->source, lo, hi,
                    audience->actor));
    } else {
        sql_add(&range.source,
                SQL("(SELECT actor FROM follows WHERE target = ? AND actor BETWEEN ? AND ? UNION "
                    "SELECT actor FROM members WHERE target = ? AND actor BETWEEN ? AND ?) s "
                    "STRAIGHT_JOIN devices d FORCE INDEX (PRIMARY) ON d.owner = s.actor "
                    "WHERE s.actor <> ?",
                    audience->source, lo, hi, audience->also_group, lo, hi, audience->actor));
    }
    return range;
}
