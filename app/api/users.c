#include "api/resources.h"
#include "api/respond.h"
#include "entity/account.h"
#include "list/export.h"
#include "push/export.h"

static bool sign_up(call_t *call)
{
    signed_in_t result;

    return account_create(call->task, &call->viewer, call->body, &result) &&
           respond_signed_in(call, &result);
}

static bool get_user(call_t *call)
{
    uint64_t id = 0;

    return call_user(call, 0, &id) && respond_entity(call, &user_view, id);
}

static bool edit_user(call_t *call)
{
    uint64_t id = 0;

    return call_user(call, 0, &id) && account_edit(call->task, &call->viewer, id, call->body) &&
           respond_entity(call, &user_view, id);
}

/* A plain id is not looked up first, so that a repeat still finds the first call's receipt. */
static bool delete_user(call_t *call)
{
    uint64_t id = 0;

    return (str_to_u64(call->args[0], &id) || call_user(call, 0, &id)) &&
           account_delete(call->task, &call->viewer, id);
}

static bool export_user(call_t *call)
{
    const str_t cursor = ((const list_query_t *)call->query)->cursor.text;
    uint64_t id = 0;

    if (!call_own_user(call, 0, &id)) {
        return false;
    }

    emit_open(call->out, nullptr, '{');
    if (cursor.len == 0) {
        if (!view_emit(call->task, &user_view, &call->viewer, id, call->out, "user")) {
            return false;
        }
        emit_open(call->out, "push", '{');
        if (!push_export_user(call->task, id, call->out)) {
            return false;
        }
        emit_close(call->out, '}');
    }

    const bool ok = export_emit(call->task, id, cursor, call->out);

    emit_close(call->out, '}');
    return ok;
}

static const field_t export_inputs[] = {
    {FIELD(list_query_t, cursor, TEXT), .doc = "A page's `next`."}, {}};
static const shape_t export_query_shape = {.size = sizeof(list_query_t), .parts = {export_inputs}};

static const field_t export_fields[] = {
    {FIELD_NAMED("user", OBJECT), .flags = FIELD_OPTIONAL, .shape = &user_shape,
     .doc = "On the first page."},
    {FIELD_NAMED("push", JSON), .flags = FIELD_OPTIONAL,
     .doc = "On the first page: devices and push settings."},
    {FIELD_NAMED("data", OBJECT), .flags = FIELD_LIST, .shape = &export_row_shape},
    {},
};

static const shape_t export_shape = {.name = "ExportPage",
                                     .parts = {export_fields, cursor_outputs}};

const route_t user_routes[] = {
    {HTTP_POST, "/v1/users", POOL_ENTITY, ACCESS_ANYONE, .flags = ROUTE_BEFORE_TERMS,
     .body = &sign_up_shape, .reply = &signed_in_shape, .status = 201, .handle = sign_up,
     .name = "signUp", .summary = "Makes an account with a password, and signs it in."},
    {HTTP_GET, "/v1/users/{id}", POOL_ENTITY, ACCESS_ANYONE, .flags = ROUTE_HOT,
     .reply = &user_shape, .handle = get_user, .name = "getUser", .summary = "Gets a user."},
    {HTTP_PATCH, "/v1/users/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .body = &user_edit_shape, .reply = &user_shape, .handle = edit_user, .name = "editUser",
     .summary = "Changes one's own profile, or accepts the terms."},
    {HTTP_DELETE, "/v1/users/{id}", POOL_ENTITY, ACCESS_SIGNED_IN, .flags = ROUTE_BEFORE_TERMS,
     .handle = delete_user, .name = "deleteUser",
     .summary = "Deletes one's own account and all that it made."},
    {HTTP_GET, "/v1/users/{id}/export", POOL_ENTITY, ACCESS_SIGNED_IN, .query = &export_query_shape,
     .reply = &export_shape, .handle = export_user, .name = "exportUser",
     .summary = "Pages through everything that one has stored."},
    {},
};
