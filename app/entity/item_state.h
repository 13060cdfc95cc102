/* What the files that write items have in common. */
#pragma once

#include "entity/item_write.h"

/* Locks items, after their authors and groups. Absent ones are left out of the result. */
[[nodiscard]] bool item_lock_all(task_t *task, ids_t ids, item_t **items, size_t *count);

/* The same for one that must exist. */
[[nodiscard]] bool item_lock(task_t *task, uint64_t id, item_t *item);

/* Fails with PROBLEM_FORBIDDEN if the item is in a group where its author may not post now. */
[[nodiscard]] bool item_check_group(task_t *task, const item_t *item);

/* Queues the move of a locked item between lists, and the columns that decide them. */
void item_move(task_t *task, const item_t *from, const item_t *to);

/*
 * Gives `item` the state of being published now, and makes the event; or, unless its media is
 * ready, the state of waiting for that. The caller stores it.
 */
[[nodiscard]] bool item_publish(task_t *task, item_t *item);

/*
 * Follows a transaction that may have published an item. If it committed too late for polls to find
 * the item under its time, the item gets a new one.
 */
[[nodiscard]] bool item_retime_if_late(task_t *task, const item_t *item, usec_t began);
