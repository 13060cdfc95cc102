/* The media and the cover of items. Several items of one author may share an upload. */
#pragma once

#include "entity/media.h"
#include "entity/visibility.h"

/* From the cache, two for each item: its media and its cover, or null. Null on failure. */
const void **attachment_get(task_t *task, const seen_item_t *seen, size_t count);

/* The rest runs in a transaction that has locked the author. */

/* Checks those of `to`'s attachments that differ from `from`'s, and queues the change. */
[[nodiscard]] bool attachment_change(task_t *task, const item_t *from, const item_t *to);

/* Queue the attachments of new items, unchecked, and the end of those of deleted ones. */
void attachment_add(task_t *task, const item_t *items, size_t count);
void attachment_remove(task_t *task, const item_t *items, size_t count);

/* Ready if all that the item has attached is, and failed if any part can never be. */
[[nodiscard]] bool attachment_state(task_t *task, const item_t *item, media_state_t *state);

/* The items that have this media attached. */
[[nodiscard]] bool attachment_holders(task_t *task, uint64_t media, size_t most, ids_t *items);
