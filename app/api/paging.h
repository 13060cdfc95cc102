/* Answers with a page of a list that is ordered by time, or by name. */
#pragma once

#include "api/respond.h"
#include "list/page.h"

/* With paging_inputs, the parts of a timed list's query. */
extern const field_t start_inputs[];
extern const shape_t timed_query_shape;
extern const shape_t named_query_shape;

size_t paging_limit(const call_t *call);

/*
 * Opens the reply and adds `data`, `next` and `newer`; the caller closes it. `owner` is whose list
 * it is. `heading` is where the list goes when the query does not say.
 */
[[nodiscard]] bool paging_begin(call_t *call, list_t *list, uint64_t owner, heading_t heading);

/* A whole reply for one timeline, shown through a view. */
[[nodiscard]] bool paging_respond(call_t *call, const timeline_t *timeline, ids_t owners,
                                  const view_t *view, heading_t heading);

typedef struct {
    str_t list;
    str_t after; /* the caller reads on from this name, and moves it to each that it emits */
    size_t limit;
} named_page_t;

/* Opens the reply and its `data`. The caller looks for one row more than `limit`. */
[[nodiscard]] bool named_page_open(call_t *call, uint64_t owner, named_page_t *page);
void named_page_close(call_t *call, const named_page_t *page, size_t found);
