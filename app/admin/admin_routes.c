/* What only admins reach: operators, server keys and the audit log. */
#include "admin/audit.h"
#include "admin/cookie.h"
#include "admin/routes.h"
#include "api/paging.h"
#include "entity/server_key.h"

typedef struct {
    value_t name;
    value_t role;
    value_t scopes;
} input_t;

static void begin_list(buf_t *out)
{
    emit_open(out, nullptr, '{');
    emit_open(out, "data", '[');
}

static bool end_list(call_t *call, size_t count)
{
    emit_close(call->out, ']');
    emit_null(call->out, "next");
    emit_close(call->out, '}');
    call->rows = (int64_t)count;
    return true;
}

/* Only its hash is stored, so this is the one time that it is shown. */
static bool respond_secret(const call_t *call, str_t secret)
{
    emit_open(call->out, nullptr, '{');
    emit_str(call->out, "secret", secret);
    emit_close(call->out, '}');
    return true;
}

static bool list_operators(call_t *call)
{
    operator_t *operators = nullptr;
    size_t count = 0;

    if (!operator_list(call->task, &operators, &count)) {
        return false;
    }

    begin_list(call->out);
    for (const operator_t *each = operators; each < operators + count; each++) {
        emit_open(call->out, nullptr, '{');
        emit_str(call->out, "name", each->name);
        emit_text(call->out, "role", operator_role_names[each->role]);
        emit_time(call->out, "created_at", each->created_at);
        emit_time(call->out, "signed_in_at", each->signed_in_at);
        emit_close(call->out, '}');
    }
    return end_list(call, count);
}

static bool create_operator(call_t *call)
{
    const input_t *input = call->body;
    const str_t password = operator_make_password(call->task);

    return operator_create(call->task, input->name.text, (operator_role_t)input->role.number,
                           password) &&
           respond_secret(call, password);
}

static bool set_role(call_t *call)
{
    const input_t *input = call->body;
    operator_t subject;

    return operator_find(call->task, call->args[0], &subject) &&
           operator_set_role(call->task, subject.id, (operator_role_t)input->role.number);
}

static bool reset_password(call_t *call)
{
    const str_t password = operator_make_password(call->task);
    operator_t subject;

    return operator_find(call->task, call->args[0], &subject) &&
           (subject.id != ((console_call_t *)call)->caller.id ||
            FAIL(call->task, PROBLEM_CONFLICT, "change your own password with the current one")) &&
           operator_set_password(call->task, subject.id, password, 0) &&
           respond_secret(call, password);
}

static bool remove_operator(call_t *call)
{
    operator_t subject;

    return operator_find(call->task, call->args[0], &subject) &&
           operator_remove(call->task, subject.id);
}

static void emit_server_key(buf_t *out, const server_key_info_t *key)
{
    emit_open(out, nullptr, '{');
    emit_id(out, "id", key->id);
    emit_str(out, "name", key->name);
    emit_open(out, "scopes", '[');
    for (size_t bit = 0; scope_names[bit] != nullptr; bit++) {
        if (key->scopes & 1U << bit) {
            emit_text(out, nullptr, scope_names[bit]);
        }
    }
    emit_close(out, ']');
    emit_time(out, "created_at", key->created_at);
    emit_time(out, "revoked_at", key->revoked_at);
    emit_close(out, '}');
}

static bool list_keys(call_t *call)
{
    server_key_info_t *keys = nullptr;
    size_t count = 0;

    if (!server_key_list(call->task, &keys, &count)) {
        return false;
    }

    begin_list(call->out);
    for (size_t i = 0; i < count; i++) {
        emit_server_key(call->out, &keys[i]);
    }
    return end_list(call, count);
}

static bool create_key(call_t *call)
{
    const input_t *input = call->body;
    uint32_t scopes = 0;
    str_t token;

    for (size_t i = 0; i < input->scopes.count; i++) {
        scopes |= 1U << input->scopes.items[i].number;
    }
    return (scopes != 0 ||
            FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "scopes", "choose at least one scope")) &&
           server_key_create(call->task, input->name.text, scopes, &token) &&
           respond_secret(call, token);
}

static bool revoke_key(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && server_key_revoke(call->task, id);
}

static bool list_audit(call_t *call)
{
    return paging_respond(call, &audit_timeline, IDS_ONE(AUDIT_LOG), &audit_view, HEADING_OLDER);
}

static const field_t name_inputs[] = {{FIELD(input_t, name, TEXT), .flags = FIELD_REQUIRED}, {}};

static const field_t role_inputs[] = {
    {FIELD(input_t, role, CHOICE), .flags = FIELD_REQUIRED, .choices = operator_role_names},
    {},
};

static const field_t scope_inputs[] = {
    {FIELD(input_t, scopes, CHOICE), .flags = FIELD_REQUIRED | FIELD_LIST, .choices = scope_names},
    {},
};

static const shape_t role_shape = {.size = sizeof(input_t), .parts = {role_inputs}};
static const shape_t operator_shape = {.size = sizeof(input_t),
                                       .parts = {name_inputs, role_inputs}};
static const shape_t key_shape = {.size = sizeof(input_t), .parts = {name_inputs, scope_inputs}};

const route_t console_admin_routes[] = {
    {HTTP_GET, CONSOLE_API "/operators", POOL_ADMIN, .status = 200, .handle = list_operators,
     .name = "listOperators"},
    {HTTP_POST, CONSOLE_API "/operators", POOL_ADMIN, .body = &operator_shape, .status = 201,
     .handle = create_operator, .name = "createOperator"},
    {HTTP_PATCH, CONSOLE_API "/operators/{name}", POOL_ADMIN, .body = &role_shape,
     .handle = set_role, .name = "setOperatorRole"},
    {HTTP_DELETE, CONSOLE_API "/operators/{name}", POOL_ADMIN, .handle = remove_operator,
     .name = "removeOperator"},
    {HTTP_POST, CONSOLE_API "/operators/{name}/password", POOL_ADMIN, .status = 201,
     .handle = reset_password, .name = "resetOperatorPassword"},
    {HTTP_GET, CONSOLE_API "/keys", POOL_ADMIN, .status = 200, .handle = list_keys,
     .name = "listKeys"},
    {HTTP_POST, CONSOLE_API "/keys", POOL_ADMIN, .body = &key_shape, .status = 201,
     .handle = create_key, .name = "createKey"},
    {HTTP_DELETE, CONSOLE_API "/keys/{id}", POOL_ADMIN, .handle = revoke_key, .name = "revokeKey"},
    {HTTP_GET, CONSOLE_API "/audit", POOL_ADMIN, .query = &timed_query_shape, .status = 200,
     .handle = list_audit, .name = "listAudit"},
    {},
};
