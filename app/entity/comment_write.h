/* Writing comments. */
#pragma once

#include "entity/comment.h"
#include "store/chore.h"

typedef struct {
    value_t body;
    value_t parent;
    value_t custom;
} comment_input_t;

extern const shape_t comment_create_shape;
extern const shape_t comment_edit_shape;

[[nodiscard]] bool comment_create(task_t *task, const viewer_t *viewer, uint64_t item,
                                  const comment_input_t *input, uint64_t *id);
[[nodiscard]] bool comment_edit(task_t *task, const viewer_t *viewer, uint64_t id,
                                const comment_input_t *input);

/* By its author, its item's author, or a server. A top comment takes its replies with it. */
[[nodiscard]] bool comment_delete(task_t *task, const viewer_t *viewer, uint64_t id);

/* In the open transaction: delete a bounded number of some items', or of a user's. */
[[nodiscard]] bool comment_clear_items(task_t *task, ids_t items, bool *more);
[[nodiscard]] bool comment_clear_author(task_t *task, uint64_t author, bool *more);

extern const chore_kind_t thread_purge_chore;
