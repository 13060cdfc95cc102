/* Writing groups. Membership is in membership.h. */
#pragma once

#include "entity/group.h"
#include "store/chore.h"

typedef struct {
    value_t name;
    value_t description;
    value_t visibility;
    value_t posting;
    value_t custom;
} group_input_t;

extern const shape_t group_create_shape;
extern const shape_t group_edit_shape;

/* The viewer becomes its owner and first member. */
[[nodiscard]] bool group_create(task_t *task, const viewer_t *viewer, const group_input_t *input,
                                uint64_t *id);
[[nodiscard]] bool group_edit(task_t *task, const viewer_t *viewer, uint64_t id,
                              const group_input_t *input);
[[nodiscard]] bool group_delete(task_t *task, const viewer_t *viewer, uint64_t id);

/* Makes it the viewer's last group. */
[[nodiscard]] bool group_visit(task_t *task, const viewer_t *viewer, uint64_t id);

/* In the open transaction: deletes a bounded number of the groups that a user owns. */
[[nodiscard]] bool group_clear_owner(task_t *task, uint64_t owner, bool *more);

extern const chore_kind_t group_purge_chore;
