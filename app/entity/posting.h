/* Which lists an item stands in, and the counts and times that follow from that. */
#pragma once

#include "entity/item.h"
#include "entity/timeline.h"

/* Its owners are sources: users, groups and the two kinds below. */
extern const timeline_t postings;

/* The sources that hold every public item between them, so that no one place takes all inserts. */
ids_t posting_everything(void);

/* The source of a user's items that are not published. */
static inline uint64_t posting_drafts_of(uint64_t user)
{
    return user | (uint64_t)1 << 62;
}

/*
 * Queue the changes for items as the structs describe them. The rows of their authors and groups
 * must be locked. Any change to an item's state, group or visibility is a removal and an addition.
 */
void posting_add(task_t *task, const item_t *items, size_t count);
void posting_remove(task_t *task, const item_t *items, size_t count);

/* `last_item_at` of each user or group, or 0. Null on failure. */
usec_t *posting_latest(task_t *task, ids_t sources);

void posting_outdate(task_t *task, uint64_t source);
