/* What the handlers of entities and lists have in common. */
#pragma once

#include "api/route.h"
#include "entity/sign_in.h"
#include "entity/view.h"

[[nodiscard]] bool respond_entity(call_t *call, const view_t *view, uint64_t id);

/* Handlers for a route whose `context` is a view: one entity by its id, and several by `ids`. */
bool respond_one(call_t *call);
bool respond_many(call_t *call);

/* A list of those of `ids` that the viewer sees, in the order given. */
[[nodiscard]] bool respond_ids(call_t *call, const view_t *view, ids_t ids);

/* `{user, token}`, with the user as that user sees it. */
[[nodiscard]] bool respond_signed_in(call_t *call, const signed_in_t *signed_in);

extern const shape_t signed_in_shape;

typedef struct {
    value_t limit;
    value_t cursor;
    value_t before;
    value_t after;
    value_t order;
    value_t ids;
    value_t q;
    value_t state;
} list_query_t;

/* Parts of a list_query_t's shape. */
extern const field_t paging_inputs[];
extern const field_t cursor_outputs[];
extern const shape_t ids_query_shape;

/* Defines the shape of a list of `row_shape`. */
#define PAGE_SHAPE(shape_name, row_shape)                                                       \
    {                                                                                           \
        .name = (shape_name), .parts = {                                                        \
            (const field_t[]){                                                                  \
                {FIELD_NAMED("data", OBJECT), .flags = FIELD_LIST, .shape = &(row_shape)}, {}}, \
            cursor_outputs                                                                      \
        }                                                                                       \
    }

extern const shape_t user_page_shape;
extern const shape_t item_page_shape;
extern const shape_t group_page_shape;
extern const shape_t comment_page_shape;
