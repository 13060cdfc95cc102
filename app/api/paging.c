#include "api/paging.h"

static const char *const order_names[] = {"newest", "oldest", nullptr};

const field_t start_inputs[] = {
    {FIELD(list_query_t, order, CHOICE), .choices = order_names,
     .doc = "Which comes first. A cursor keeps the order that it began with."},
    {FIELD(list_query_t, before, TIME), .doc = "Starts before this time, newest first."},
    {FIELD(list_query_t, after, TIME), .doc = "Starts after this time, oldest first."},
    {},
};

const shape_t named_query_shape = {.size = sizeof(list_query_t), .parts = {paging_inputs}};
const shape_t timed_query_shape = {.size = sizeof(list_query_t),
                                   .parts = {paging_inputs, start_inputs}};

size_t paging_limit(const call_t *call)
{
    const list_query_t *query = call->query;

    return query->limit.given ? (size_t)query->limit.number : PAGE_DEFAULT_LIMIT;
}

/* Clients see times to the millisecond, so that is how `after` reads them. */
static bool find_start(task_t *task, const list_query_t *query, heading_t heading, cursor_t *start)
{
    const bool oldest_first =
        query->order.given
            ? query->order.number == 1
            : query->after.given || (heading == HEADING_OLDEST && !query->before.given);

    if (oldest_first ? query->before.given : query->after.given) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, oldest_first ? "before" : "after",
                          "before goes with order=newest, and after with order=oldest");
    }

    *start = (cursor_t){.heading = oldest_first ? HEADING_OLDEST : HEADING_OLDER,
                        .from = oldest_first ? ENTRY_BOTTOM : ENTRY_TOP};
    if (query->before.given) {
        start->from.time = query->before.time;
    }
    if (query->after.given) {
        start->from.time = query->after.time - query->after.time % MILLISECOND + MILLISECOND;
    }
    return true;
}

/* A cursor is sealed under this, and so works on no other list. */
static str_t list_name(const call_t *call, uint64_t owner)
{
    buf_t name = {.arena = &call->task->arena};

    buf_add_text(&name, call->route->name);
    buf_add(&name, STR_OF(owner));
    return buf_str(&name);
}

bool paging_begin(call_t *call, list_t *list, uint64_t owner, heading_t heading)
{
    const list_query_t *query = call->query;
    cursor_t cursor;
    page_t page;

    list->name = list_name(call, owner);
    if (!(query->cursor.text.len > 0
              ? cursor_read(call->task, list->name, query->cursor.text, &cursor)
              : find_start(call->task, query, heading, &cursor)) ||
        !page_read(call->task, list, &cursor, paging_limit(call), clock_now(), &page)) {
        return false;
    }

    call->rows = (int64_t)page.count;
    emit_open(call->out, nullptr, '{');
    page_emit(call->out, list, &page);
    return true;
}

bool paging_respond(call_t *call, const timeline_t *timeline, ids_t owners, const view_t *view,
                    heading_t heading)
{
    sight_t sight;
    list_t list = {.sight = &sight, .timeline = timeline, .owners = owners, .render = view->render};
    const bool ok = sight_open(call->task, &call->viewer, &sight) &&
                    paging_begin(call, &list, owners.at[0], heading);

    emit_close(call->out, '}');
    return ok;
}

bool named_page_open(call_t *call, uint64_t owner, named_page_t *page)
{
    const str_t cursor = ((const list_query_t *)call->query)->cursor.text;

    *page = (named_page_t){list_name(call, owner), STR(""), paging_limit(call)};
    emit_open(call->out, nullptr, '{');
    emit_open(call->out, "data", '[');
    return cursor.len == 0 || cursor_read_bytes(call->task, page->list, cursor, &page->after);
}

void named_page_close(call_t *call, const named_page_t *page, size_t found)
{
    call->rows = (int64_t)MIN(found, page->limit);
    emit_close(call->out, ']');
    cursor_emit_bytes(call->out, "next", page->list, found > page->limit ? page->after : STR(""));
    emit_null(call->out, "newer");
    emit_close(call->out, '}');
}
