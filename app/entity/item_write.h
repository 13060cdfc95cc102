/* Writing items: the way from draft to published, edits, takedowns and deletion. */
#pragma once

#include "entity/item.h"
#include "entity/viewer.h"
#include "store/chore.h"

typedef struct {
    value_t title;
    value_t body;
    value_t group;
    value_t media;
    value_t cover;
    value_t url;
    value_t visibility;
    value_t live;
    value_t draft;
    value_t publish_at;
    value_t notify;
    value_t custom;
} item_input_t;

extern const shape_t item_create_shape;
extern const shape_t item_edit_shape;

[[nodiscard]] bool item_create(task_t *task, const viewer_t *viewer, const item_input_t *input,
                               uint64_t *id);
[[nodiscard]] bool item_edit(task_t *task, const viewer_t *viewer, uint64_t id,
                             const item_input_t *input);

/*
 * Runs `settle`, which locks this media and makes it ready or failed, in one transaction with what
 * that means for the items that wait for it.
 */
[[nodiscard]] bool item_follow_media(task_t *task, uint64_t media, txn_body_t *settle, void *arg);

/* By its author, the owner of its group, or a server. */
[[nodiscard]] bool item_delete(task_t *task, const viewer_t *viewer, uint64_t id);

/* Hides an item from all but its author, or puts it back: as a draft, if never published. */
[[nodiscard]] bool item_set_removed(task_t *task, uint64_t id, bool removed);

/* In the open transaction, for a bounded number: deletes a user's items. */
[[nodiscard]] bool item_clear_author(task_t *task, uint64_t author, bool *more);

/* The same: turns a group's items into drafts, so that nothing is lost and nothing leaks. */
[[nodiscard]] bool item_clear_group(task_t *task, uint64_t group, bool *more);

extern const chore_kind_t item_release_chore;
extern const chore_kind_t item_purge_chore;
