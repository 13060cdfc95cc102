#include "api/resources.h"
#include "api/respond.h"
#include "entity/session.h"

static bool create_session(call_t *call)
{
    signed_in_t result;

    return sign_in(call->task, call->body, call->request->params[PARAM_ADDRESS], &result) &&
           respond_signed_in(call, &result);
}

static bool end_current(call_t *call)
{
    return call->viewer.session != 0
               ? session_end(call->task, call->viewer.user, call->viewer.session)
               : FAIL(call->task, PROBLEM_CONFLICT, "the caller has no session to end");
}

static bool end_all(call_t *call)
{
    return session_end_all(call->task, call->viewer.user, 0);
}

static bool change_password(call_t *call)
{
    return sign_in_change_password(call->task, &call->viewer, call->body);
}

static bool issue_code(call_t *call)
{
    uint64_t user = 0;
    usec_t expires_at = 0;
    str_t code;

    if (!call_user(call, 0, &user) || !sign_in_issue_code(call->task, user, &code, &expires_at)) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    emit_str(call->out, "code", code);
    emit_time(call->out, "expires_at", expires_at);
    emit_close(call->out, '}');
    return true;
}

static bool reset_password(call_t *call)
{
    signed_in_t result;

    return sign_in_reset(call->task, call->body, &result) && respond_signed_in(call, &result);
}

static const field_t code_fields[] = {
    {FIELD_NAMED("code", TEXT)}, {FIELD_NAMED("expires_at", TIME)}, {}};
static const shape_t code_shape = {.name = "ResetCode", .parts = {code_fields}};

const route_t session_routes[] = {
    {HTTP_POST, "/v1/sessions", POOL_ENTITY, ACCESS_OPEN, .body = &sign_in_shape,
     .reply = &signed_in_shape, .status = 201, .handle = create_session, .name = "signIn",
     .summary = "Signs in with a handle and a password."},
    {HTTP_DELETE, "/v1/sessions/current", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = end_current, .name = "signOut", .summary = "Ends the caller's session."},
    {HTTP_DELETE, "/v1/sessions", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .handle = end_all, .name = "signOutEverywhere", .summary = "Ends all of the user's sessions."},
    {HTTP_POST, "/v1/password-changes", POOL_ENTITY, ACCESS_USER, .flags = ROUTE_BEFORE_TERMS,
     .body = &password_change_shape, .handle = change_password, .name = "changePassword",
     .summary = "Changes the user's password, and ends their other sessions."},
    {HTTP_POST, "/v1/users/{id}/reset-codes", POOL_ENTITY, ACCESS_KEY, SCOPE_MODERATE,
     .reply = &code_shape, .status = 201, .handle = issue_code, .name = "issueResetCode",
     .summary = "Makes a one-time code that sets a new password, and voids the last."},
    {HTTP_POST, "/v1/password-resets", POOL_ENTITY, ACCESS_OPEN, .body = &password_reset_shape,
     .reply = &signed_in_shape, .status = 201, .handle = reset_password, .name = "resetPassword",
     .summary = "Sets a new password with a code, ends all sessions and starts one."},
    {},
};
