#include "api/caller.h"

#include "api/settings.h"
#include "base/encode.h"
#include "base/host.h"
#include "base/rate.h"
#include "cache/snapshot.h"
#include "entity/account.h"
#include "entity/app_token.h"
#include "entity/server_key.h"
#include "entity/session.h"
#include "entity/user_ref.h"

typedef enum {
    CREDENTIAL_NONE,
    CREDENTIAL_SESSION,
    CREDENTIAL_KEY,
    CREDENTIAL_JWT,
    CREDENTIAL_UNKNOWN,
} credential_t;

static bool starts_with(str_t text, const char *prefix)
{
    return str_take_prefix(&text, prefix);
}

/* Basic carries only a server key, as its password or its user name. */
static str_t key_in_basic(task_t *task, str_t encoded)
{
    buf_t decoded = {.arena = &task->arena};
    str_t password = decode_base64(&decoded, encoded) ? buf_str(&decoded) : STR("");
    const str_t name = str_cut(&password, ':');

    return starts_with(password, SERVER_KEY_PREFIX) ? password : name;
}

static credential_t find_credential(const call_t *call, str_t *token)
{
    str_t rest = call->request->params[PARAM_AUTHORIZATION];
    const str_t scheme = str_cut(&rest, ' ');

    *token = str_trim(rest);
    if (str_is_any_case(scheme, "Basic")) {
        *token = key_in_basic(call->task, *token);
        return CREDENTIAL_KEY;
    }
    if (!str_is_any_case(scheme, "Bearer")) {
        return scheme.len == 0 ? CREDENTIAL_NONE : CREDENTIAL_UNKNOWN;
    }
    if (starts_with(*token, SERVER_KEY_PREFIX)) {
        return CREDENTIAL_KEY;
    }
    return starts_with(*token, SESSION_PREFIX) ? CREDENTIAL_SESSION : CREDENTIAL_JWT;
}

/* Metrics matter most while MySQL is down, so the keys for them are in the hot set. */
static bool verify_key(call_t *call, str_t token)
{
    task_t *task = call->task;

    if (server_key_verify(task, token, &call->viewer)) {
        return true;
    }

    const problem_t cause = task->problem;

    task->degraded = cause.kind == PROBLEM_UNAVAILABLE && call->route->scope == SCOPE_METRICS &&
                     snapshot_refresh(task);
    if (task->degraded && server_key_verify(task, token, &call->viewer)) {
        return true;
    }
    task->problem = cause;
    return false;
}

static bool verify(call_t *call, credential_t credential, str_t token)
{
    switch (credential) {
    case CREDENTIAL_NONE:
        return true;
    case CREDENTIAL_SESSION:
        return session_verify(call->task, token, &call->viewer);
    case CREDENTIAL_KEY:
        return verify_key(call, token);
    case CREDENTIAL_JWT:
        return app_token_verify(call->task, token, &call->viewer);
    case CREDENTIAL_UNKNOWN:
        break;
    }
    return FAIL(call->task, PROBLEM_UNAUTHENTICATED, "Authorization must be Bearer and a token");
}

static bool check_mode(const call_t *call)
{
    return host_settings.mode != MODE_PUSH || (call->route->flags & ROUTE_PUSH_MODE) ||
           FAIL(call->task, PROBLEM_FORBIDDEN, "this server only sends pushes");
}

static bool find_acting_user(call_t *call, bool create)
{
    uint64_t user = 0;

    if (!user_ref_resolve(call->task, &call->viewer, call->request->params[PARAM_ACTING_USER],
                          create, &user)) {
        return FAIL_FIELD(call->task, call->task->problem.kind, "Belfry-User", "%s",
                          call->task->problem.detail);
    }
    call->viewer.user = user;
    return true;
}

static bool admit_server(call_t *call)
{
    const str_t acting_as = call->request->params[PARAM_ACTING_USER];
    const scope_t needed = route_scope(call->route);
    const bool writing = call->route->method != HTTP_GET;

    if (!(call->viewer.scopes & needed)) {
        return FAIL(call->task, PROBLEM_FORBIDDEN, "the key lacks the %s scope",
                    scope_names[__builtin_ctz(needed)]);
    }
    if (acting_as.len == 0) {
        return call->route->access != ACCESS_USER ||
               FAIL_FIELD(call->task, PROBLEM_MISSING_FIELD, "Belfry-User",
                          "a server key must name the user that it acts as");
    }
    return find_acting_user(call, false) || (writing && task_excuse(call->task, PROBLEM_NOT_FOUND));
}

bool caller_create_user(call_t *call)
{
    return call->viewer.key == 0 || call->viewer.user != 0 ||
           call->request->params[PARAM_ACTING_USER].len == 0 ||
           (find_acting_user(call, true) && account_require_active(call->task, call->viewer.user));
}

/* The terms are about content, so they never keep a phone from binding. */
static bool admit_write(const call_t *call)
{
    const rate_t writes = {"writes by this user", api_settings.writes_per_minute, MINUTE};

    return rate_take(call->task, &writes, STR_OF(call->viewer.user)) &&
           ((call->route->flags & (ROUTE_BEFORE_TERMS | ROUTE_PUSH_MODE)) ||
            account_require_terms(call->task, call->viewer.user));
}

static bool admit_client(const call_t *call)
{
    const route_t *route = call->route;

    if (call->viewer.user == 0 && route->access != ACCESS_ANYONE) {
        return FAIL(call->task, PROBLEM_UNAUTHENTICATED, "this route needs %s",
                    route->access == ACCESS_KEY ? "a server key" : "a credential");
    }
    if (route->access == ACCESS_KEY || call->request->params[PARAM_ACTING_USER].len > 0) {
        return FAIL(call->task, PROBLEM_FORBIDDEN, "%s needs a server key",
                    route->access == ACCESS_KEY ? "this route" : "Belfry-User");
    }
    return check_mode(call) &&
           (route->method == HTTP_GET || call->viewer.user == 0 || admit_write(call));
}

bool caller_admit(call_t *call)
{
    str_t token;
    const credential_t credential = find_credential(call, &token);

    /* nginx does not limit what looks like a server key, so a false one gets nowhere. */
    if (call->route->access == ACCESS_OPEN) {
        return (credential != CREDENTIAL_KEY || server_key_is_genuine(call->task, token)) &&
               check_mode(call);
    }

    return (call->viewer.key != 0 || verify(call, credential, token)) &&
           (call->viewer.key != 0 ? admit_server(call) : admit_client(call)) &&
           (call->viewer.user == 0 || account_require_active(call->task, call->viewer.user));
}
