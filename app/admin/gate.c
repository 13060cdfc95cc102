#include "admin/gate.h"

#include "admin/audit.h"
#include "admin/cookie.h"
#include "admin/permit.h"
#include "admin/routes.h"
#include "api/access_log.h"
#include "api/dispatch.h"
#include "api/resources.h"
#include "base/encode.h"
#include "base/log.h"
#include "http/input.h"
#include "http/json.h"
#include "http/reply.h"

/* Stands for an operator who is not known by id, because MySQL is down. */
constexpr uint64_t REMEMBERED_OPERATOR = 1;

constexpr int TOKEN_TAIL = 6; /* characters: enough to tell two tokens apart */

typedef struct {
    console_call_t console;
    const permit_t *permit;
    str_t api_path; /* for a route of the API: the path that it knows. Else empty */
    audit_entry_t entry;
} passage_t;

static bool try_route(call_t *call, const route_t *route, str_t path)
{
    str_t args[PATH_MAX_ARGS] = {};

    if (route->method != call->request->method || !request_path_matches(route->path, path, args)) {
        return false;
    }

    call->route = route;
    for (size_t i = 0; i < PATH_MAX_ARGS; i++) {
        buf_t decoded = {.arena = &call->task->arena};

        call->args[i] = decode_percent(&decoded, args[i], false) ? buf_str(&decoded) : args[i];
    }
    return true;
}

/* The API's routes are tried in the order of dispatch, so it will run the one that is found. */
static bool find_route(passage_t *passage)
{
    static const route_t *const own_tables[] = {console_session_routes, console_admin_routes};
    call_t *call = &passage->console.call;

    for (size_t i = 0; i < COUNT_OF(own_tables); i++) {
        for (const route_t *route = own_tables[i]; route->path != nullptr; route++) {
            if (try_route(call, route, call->request->path)) {
                return true;
            }
        }
    }

    passage->api_path = call->request->path;
    ENSURE(str_take_prefix(&passage->api_path, CONSOLE_API));
    for (route_walk_t walk = {}; route_walk(&walk);) {
        if (try_route(call, walk.route, passage->api_path)) {
            return true;
        }
    }
    return FAIL(call->task, PROBLEM_NOT_FOUND, "there is no such route");
}

static bool identify(passage_t *passage)
{
    console_call_t *console = &passage->console;
    task_t *task = console->call.task;
    const str_t token = cookie_read(console->call.request);

    if (console_session_verify(task, token, &console->session) &&
        operator_get(task, console->session.operator_id, &console->caller)) {
        console->call.viewer.key = console->caller.id;
        return true;
    }
    if (task->problem.kind == PROBLEM_NOT_FOUND) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the session has ended");
    }

    console->session.token = token;
    if (!(passage->permit->flags & PERMIT_IN_OUTAGE) ||
        !console_session_is_remembered(task, token) || !task_excuse(task, PROBLEM_UNAVAILABLE)) {
        return false;
    }
    console->call.viewer.key = REMEMBERED_OPERATOR;
    return true;
}

/* Before sign-in any value will do: another site cannot make a browser send the header at all. */
static bool check_csrf(const passage_t *passage)
{
    const call_t *call = &passage->console.call;
    const str_t given = call->request->params[PARAM_CSRF_TOKEN];
    const str_t token = passage->console.session.token;

    return call->request->method == HTTP_GET ||
           (token.len > 0 ? crypto_equal(given, cookie_csrf_token(&call->task->arena, token))
                          : given.len > 0) ||
           FAIL_FIELD(call->task, PROBLEM_FORBIDDEN, "X-CSRF-Token",
                      "the request is not from this session's pages: reload the page");
}

static bool admit(passage_t *passage)
{
    const console_call_t *console = &passage->console;
    const call_t *call = &console->call;
    const permit_t *permit = passage->permit = permit_find(call->route->name);
    const size_t max_body = call->route->max_body != 0 ? call->route->max_body : ROUTE_MAX_BODY;

    if (permit == nullptr) {
        return FAIL(call->task, PROBLEM_FORBIDDEN, "the console does not offer this route");
    }
    if ((!(permit->flags & PERMIT_SIGNED_OUT) && !identify(passage)) || !check_csrf(passage)) {
        return false;
    }
    if (console->caller.role < permit->role) {
        return FAIL(call->task, PROBLEM_FORBIDDEN, "this needs the %s role",
                    operator_role_names[permit->role]);
    }
    return call->request->body.len <= max_body ||
           FAIL(call->task, PROBLEM_BODY_TOO_LARGE, "this route takes at most %zu bytes", max_body);
}

static bool begin_audit(passage_t *passage)
{
    const call_t *call = &passage->console.call;

    if (call->request->method == HTTP_GET || passage->permit->flags & PERMIT_UNAUDITED) {
        return true;
    }
    passage->entry =
        (audit_entry_t){.operator_name = passage->console.caller.name,
                        .address = call->request->params[PARAM_ADDRESS],
                        .action = call->route->name,
                        .subject = call->args[0],
                        .input = audit_input(call->task, call->route->body, call->request->body)};
    return audit_add(call->task, &passage->entry);
}

/* The change is made, so a failure here only leaves its entry without an outcome. */
static void complete_audit(passage_t *passage)
{
    const request_t *request = passage->console.call.request;
    audit_entry_t *entry = &passage->entry;
    task_t *task = request->task;
    json_object *made = nullptr;

    if (entry->subject.len == 0 && request->out.len > 0 &&
        json_parse(task, buf_str(&request->out), &made)) {
        entry->subject = json_str(json_member(made, "id"));
    }
    entry->status = request->status;
    if (!audit_complete(task, entry)) {
        log_problem("audit_incomplete", &task->problem);
    }
}

static bool run_own(call_t *call)
{
    static const shape_t nothing = {};
    const route_t *route = call->route;
    request_t *request = call->request;

    call->query = input_from_query(call->task, route->query != nullptr ? route->query : &nothing,
                                   request->query);
    call->body = call->query != nullptr
                     ? input_from_json(call->task, route->body != nullptr ? route->body : &nothing,
                                       request->body)
                     : nullptr;
    if (call->body == nullptr || !route->handle(call)) {
        return false;
    }

    call->task->problem.kind = PROBLEM_NONE;
    request->status = route_status(route);
    if (request->out.len > 0) {
        reply_header(request, "Content-Type", STR("application/json"));
    }
    return true;
}

static bool mask_tokens(request_t *request)
{
    json_object *reply = nullptr;

    if (!json_parse(request->task, buf_str(&request->out), &reply)) {
        return FAIL(request->task, PROBLEM_INTERNAL, "a list of devices is not JSON");
    }

    json_object *rows = json_member(reply, "data");

    for (size_t i = 0; i < json_object_array_length(rows); i++) {
        json_object *token = json_member(json_object_array_get_idx(rows, i), "token");
        const str_t whole = json_str(token);
        const size_t kept = MIN(whole.len / 4, (size_t)TOKEN_TAIL);

        if (whole.len > 0) {
            json_object_set_string(
                token, str_printf(&request->task->arena, "…%s", whole.ptr + whole.len - kept).ptr);
        }
    }
    request->out.len = 0;
    buf_add(&request->out, json_compact(reply));
    return true;
}

/* The API takes the operator for a server key with the one scope, who acts as no user. */
static void run_api(const passage_t *passage)
{
    static const request_param_t withheld[] = {PARAM_AUTHORIZATION, PARAM_ACTING_USER, PARAM_ORIGIN,
                                               PARAM_IF_NONE_MATCH};
    const call_t *call = &passage->console.call;
    request_t *request = call->request;
    const size_t own_headers = request->headers.len;

    for (size_t i = 0; i < COUNT_OF(withheld); i++) {
        request->params[withheld[i]] = STR("");
    }
    request->path = passage->api_path;
    dispatch_request_as(request,
                        &(viewer_t){.key = call->viewer.key, .scopes = route_scope(call->route)});
    request->task->once = nullptr;

    if (passage->permit->flags & PERMIT_MASK_TOKENS && request->status == 200 &&
        !mask_tokens(request)) {
        request->headers.len = own_headers;
        reply_problem(request);
    }
}

void gate_request(request_t *request)
{
    const usec_t began = clock_steady();
    passage_t passage = {
        .console.call = {
            .task = request->task, .request = request, .out = &request->out, .rows = -1}};
    call_t *call = &passage.console.call;
    const bool admitted = find_route(&passage) && admit(&passage) && begin_audit(&passage);

    reply_header(request, "Cache-Control", STR("no-store"));
    if (admitted && passage.api_path.len > 0) {
        run_api(&passage);
    } else {
        if (!admitted || !run_own(call)) {
            reply_problem(request);
        }
        access_log_write(call, clock_steady() - began);
    }
    if (admitted && passage.entry.id != 0) {
        complete_audit(&passage);
    }
}
