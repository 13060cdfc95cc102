/* Entities as a viewer gets them: JSON, with counts, related entities and the viewer's flags. */
#pragma once

#include "entity/visibility.h"

typedef struct {
    const shape_t *shape;
    const entity_t *entity;

    /* A JSON object for each id, empty where the viewer sees none. Null on failure. */
    str_t *(*render)(task_t *task, const sight_t *sight, ids_t ids);
} view_t;

extern const shape_t user_card_shape;
extern const shape_t user_shape;
extern const shape_t item_shape;
extern const shape_t media_shape;
extern const shape_t group_shape;
extern const shape_t comment_shape;
extern const shape_t report_shape;

extern const view_t user_view;
extern const view_t item_view;
extern const view_t media_view; /* for its owner; others see it in an item */
extern const view_t group_view;
extern const view_t comment_view;

/* For the users that one has blocked or muted, so a block hides nobody here. */
extern const view_t user_card_view;

/* It asks nothing of the viewer: the caller has. */
extern const view_t report_view;

/* Appends one entity as the value of `key`, or fails with PROBLEM_NOT_FOUND. */
[[nodiscard]] bool view_emit(task_t *task, const view_t *view, const viewer_t *viewer, uint64_t id,
                             buf_t *out, const char *key);

/* A user as other entities embed one. */
void view_emit_card(buf_t *out, const char *key, const sight_t *sight, const user_t *user);
