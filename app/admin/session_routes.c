/* What all operators reach: their session, their password, and the settings that pages need. */
#include "admin/audit.h"
#include "admin/cookie.h"
#include "admin/routes.h"
#include "admin/sign_in.h"
#include "base/host.h"
#include "entity/password.h"
#include "push/settings.h"

typedef struct {
    value_t name;
    value_t password;
    value_t current_password;
} input_t;

static bool get_session(call_t *call)
{
    const console_call_t *console = (console_call_t *)call;
    buf_t *out = call->out;

    emit_open(out, nullptr, '{');
    emit_str_or_null(out, "name", console->caller.name);
    emit_text(out, "role", operator_role_names[console->caller.role]);
    emit_str(out, "csrf_token", cookie_csrf_token(&call->task->arena, console->session.token));
    emit_bool(out, "push_only", host_settings.mode == MODE_PUSH);
    emit_close(out, '}');
    return true;
}

static bool record_attempt(const console_call_t *console, uint16_t status)
{
    const call_t *call = &console->call;

    return audit_add(call->task, &(audit_entry_t){.operator_name = console->caller.name,
                                                  .address = call->request->params[PARAM_ADDRESS],
                                                  .action = call->route->name,
                                                  .status = status});
}

/* Attempts under an unknown name are not recorded: that name may be a password in the wrong box. */
static bool refuse_attempt(const console_call_t *console)
{
    task_t *task = console->call.task;
    const problem_t refusal = task->problem;

    if (refusal.kind == PROBLEM_WRONG_PASSWORD && console->caller.id != 0 &&
        record_attempt(console, problem_table[refusal.kind].status)) {
        task->problem = refusal;
    }
    return false;
}

static bool sign_in_operator(call_t *call)
{
    console_call_t *console = (console_call_t *)call;
    const input_t *input = call->body;
    operator_t *caller = &console->caller;

    if (!operator_check_password(call->task, input->name.text, input->password.text,
                                 call->request->params[PARAM_ADDRESS], caller)) {
        return refuse_attempt(console);
    }
    if (!console_session_start(call->task, caller->id, caller->hash, &console->session) ||
        !record_attempt(console, route_status(call->route))) {
        return false;
    }
    cookie_write(call->request, console->session.token);
    return get_session(call);
}

static bool sign_out_operator(call_t *call)
{
    cookie_write(call->request, STR(""));
    return console_session_end(call->task, ((console_call_t *)call)->session.token);
}

static bool change_password(call_t *call)
{
    const console_call_t *console = (console_call_t *)call;
    const input_t *input = call->body;
    operator_t checked;

    if (!operator_check_password(call->task, console->caller.name, input->current_password.text,
                                 call->request->params[PARAM_ADDRESS], &checked)) {
        return call->task->problem.kind == PROBLEM_WRONG_PASSWORD &&
               FAIL_FIELD(call->task, PROBLEM_WRONG_PASSWORD, "current_password",
                          "the current password is wrong");
    }
    return operator_set_password(call->task, checked.id, input->password.text, console->session.id);
}

static bool list_categories(call_t *call)
{
    emit_open(call->out, nullptr, '{');
    emit_open(call->out, "data", '[');
    for (size_t i = 0; category_at(i) != nullptr; i++) {
        emit_open(call->out, nullptr, '{');
        emit_text(call->out, "name", category_at(i)->name);
        emit_int(call->out, "daily_cap", category_at(i)->daily_cap);
        emit_close(call->out, '}');
    }
    emit_close(call->out, ']');
    emit_close(call->out, '}');
    return true;
}

#define SECRET_INPUT(member) \
    FIELD(input_t, member, TEXT), .flags = FIELD_REQUIRED | FIELD_SECRET, .max = PASSWORD_MAX

static const field_t sign_in_inputs[] = {{SECRET_INPUT(name)}, {SECRET_INPUT(password)}, {}};

static const field_t password_inputs[] = {
    {SECRET_INPUT(current_password)},
    {SECRET_INPUT(password), .min = PASSWORD_MIN},
    {},
};

static const shape_t credentials_shape = {.size = sizeof(input_t), .parts = {sign_in_inputs}};
static const shape_t password_shape = {.size = sizeof(input_t), .parts = {password_inputs}};

const route_t console_session_routes[] = {
    {HTTP_GET, CONSOLE_API "/session", POOL_ADMIN, .status = 200, .handle = get_session,
     .name = "getSession"},
    {HTTP_POST, CONSOLE_API "/session", POOL_ADMIN, .body = &credentials_shape, .status = 201,
     .handle = sign_in_operator, .name = "startSession"},
    {HTTP_DELETE, CONSOLE_API "/session", POOL_ADMIN, .handle = sign_out_operator,
     .name = "endSession"},
    {HTTP_PUT, CONSOLE_API "/password", POOL_ADMIN, .body = &password_shape,
     .handle = change_password, .name = "setOwnPassword"},
    {HTTP_GET, CONSOLE_API "/categories", POOL_ADMIN, .status = 200, .handle = list_categories,
     .name = "listCategories"},
    {},
};
