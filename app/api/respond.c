#include "api/respond.h"

#include "list/page.h"

const field_t paging_inputs[] = {
    {FIELD(list_query_t, limit, INT), .min = 1, .max = PAGE_MAX_LIMIT, .doc = "20 by default."},
    {FIELD(list_query_t, cursor, TEXT), .doc = "A page's `next` or `newer`."},
    {},
};

const field_t cursor_outputs[] = {
    {FIELD_NAMED("next", TEXT), .flags = FIELD_NULLABLE,
     .doc = "Reads on; null at the end. A short or empty page is not the end."},
    {FIELD_NAMED("newer", TEXT), .flags = FIELD_NULLABLE,
     .doc = "Polls for what is newer than this page. Null where the order is not by time."},
    {},
};

static const field_t ids_inputs[] = {
    {FIELD(list_query_t, ids, ID), .flags = FIELD_LIST | FIELD_REQUIRED,
     .max_count = PAGE_MAX_LIMIT, .doc = "Those that are absent or hidden are left out."},
    {},
};

const shape_t ids_query_shape = {.size = sizeof(list_query_t), .parts = {ids_inputs}};

const shape_t user_page_shape = PAGE_SHAPE("UserPage", user_shape);
const shape_t item_page_shape = PAGE_SHAPE("ItemPage", item_shape);
const shape_t group_page_shape = PAGE_SHAPE("GroupPage", group_shape);
const shape_t comment_page_shape = PAGE_SHAPE("CommentPage", comment_shape);

static const field_t signed_in_fields[] = {
    {FIELD_NAMED("user", OBJECT), .shape = &user_shape},
    {FIELD_NAMED("token", TEXT), .doc = "For `Authorization: Bearer`. It is shown only here."},
    {},
};

const shape_t signed_in_shape = {.name = "SignedIn", .parts = {signed_in_fields}};

bool respond_entity(call_t *call, const view_t *view, uint64_t id)
{
    return view_emit(call->task, view, &call->viewer, id, call->out, nullptr);
}

bool respond_one(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && respond_entity(call, call->route->context, id);
}

bool respond_ids(call_t *call, const view_t *view, ids_t ids)
{
    sight_t sight;
    const str_t *rows = sight_open(call->task, &call->viewer, &sight)
                            ? view->render(call->task, &sight, ids)
                            : nullptr;

    if (rows == nullptr) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    page_emit_rows(call->out, rows, ids.count);
    emit_null(call->out, "next");
    emit_null(call->out, "newer");
    emit_close(call->out, '}');
    return true;
}

bool respond_many(call_t *call)
{
    const value_t *wanted = &((const list_query_t *)call->query)->ids;
    ids_t ids = {};

    for (size_t i = 0; i < wanted->count; i++) {
        ids_add(&call->task->arena, &ids, wanted->items[i].id);
    }
    return respond_ids(call, call->route->context, ids);
}

bool respond_signed_in(call_t *call, const signed_in_t *signed_in)
{
    call->viewer.user = signed_in->user;
    emit_open(call->out, nullptr, '{');
    if (!view_emit(call->task, &user_view, &call->viewer, signed_in->user, call->out, "user")) {
        return false;
    }
    emit_str(call->out, "token", signed_in->token);
    emit_close(call->out, '}');
    return true;
}
