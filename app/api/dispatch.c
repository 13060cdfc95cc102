#include "api/dispatch.h"

#include "api/access_log.h"
#include "api/caller.h"
#include "api/cors.h"
#include "api/resources.h"
#include "base/encode.h"
#include "base/pack.h"
#include "cache/cache.h"
#include "cache/seen.h"
#include "cache/snapshot.h"
#include "http/input.h"
#include "http/reply.h"

constexpr int MAX_ROUTES = 256;
constexpr int MAX_IDEMPOTENCY_KEY = 255;

static pool_kind_t own_pool;
static const route_t *routes[MAX_ROUTES]; /* of every pool; ends in null */

void dispatch_open(pool_kind_t pool)
{
    size_t count = 0;

    own_pool = pool;
    for (route_walk_t walk = {}; route_walk(&walk);) {
        ENSURE(count + 1 < MAX_ROUTES);
        routes[count++] = walk.route;
    }
}

/* Another pool may serve the path's other methods, so all routes are looked at. */
static bool refuse_unrouted(call_t *call)
{
    buf_t allowed = {.arena = &call->task->arena};

    for (const route_t **route = routes; *route != nullptr; route++) {
        if ((*route)->method != call->request->method &&
            request_path_matches((*route)->path, call->request->path, call->args)) {
            buf_printf(&allowed, "%s%s", allowed.len > 0 ? ", " : "",
                       http_method_names[(*route)->method]);
        }
    }
    if (allowed.len == 0) {
        return FAIL(call->task, PROBLEM_NOT_FOUND, "there is no such route");
    }
    reply_header(call->request, "Allow", buf_str(&allowed));
    return FAIL(call->task, PROBLEM_METHOD_NOT_ALLOWED, "the route takes %s", buf_text(&allowed));
}

static bool decode_args(call_t *call)
{
    for (str_t *arg = call->args; arg < call->args + PATH_MAX_ARGS; arg++) {
        buf_t decoded = {.arena = &call->task->arena};

        if (!str_contains(*arg, STR("%"))) {
            continue;
        }
        if (!decode_percent(&decoded, *arg, false)) {
            return FAIL(call->task, PROBLEM_MALFORMED, "the path has a %% without two hex digits");
        }
        *arg = buf_str(&decoded);
    }
    return true;
}

static bool find_route(call_t *call)
{
    const request_t *request = call->request;

    for (const route_t **route = routes; *route != nullptr; route++) {
        str_t args[PATH_MAX_ARGS] = {};

        if (((*route)->pool & own_pool || call->viewer.key != 0) &&
            (*route)->method == request->method &&
            request_path_matches((*route)->path, request->path, args)) {
            call->route = *route;
            memcpy(call->args, args, sizeof(args));
            return decode_args(call);
        }
    }
    return refuse_unrouted(call);
}

static bool read_seen(const call_t *call)
{
    const str_t seen = call->request->params[PARAM_SEEN];

    return seen.len == 0 || seen_require(call->task, seen) ||
           FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "Belfry-Seen",
                      "Belfry-Seen must be sent back as it was received");
}

static bool read_input(call_t *call)
{
    static const shape_t nothing = {};
    const route_t *route = call->route;
    const request_t *request = call->request;
    const size_t max_body = route->max_body != 0 ? route->max_body : ROUTE_MAX_BODY;

    if (request->body.len > max_body) {
        return FAIL(call->task, PROBLEM_BODY_TOO_LARGE, "this route takes at most %zu bytes",
                    max_body);
    }
    if (route->flags & ROUTE_OWN_QUERY) {
        return true;
    }

    call->query = input_from_query(call->task, route->query != nullptr ? route->query : &nothing,
                                   request->query);
    if (call->query == nullptr || (route->body == nullptr && request->body.len == 0)) {
        return call->query != nullptr;
    }
    call->body =
        input_from_json(call->task, route->body != nullptr ? route->body : &nothing, request->body);
    return call->body != nullptr;
}

/* A receipt's digest is quick to compute, so a password must not be in it. */
static str_t body_to_remember(const call_t *call)
{
    const shape_t *shape = call->body != nullptr ? call->route->body : nullptr;
    buf_t others = {.arena = &call->task->arena};
    const field_t *field = nullptr;
    bool has_password = false;

    for (size_t i = 0; shape != nullptr && (field = shape_field(shape, i)) != nullptr; i++) {
        has_password |= (field->flags & FIELD_PASSWORD) != 0;
    }
    for (size_t i = 0; has_password && (field = shape_field(shape, i)) != nullptr; i++) {
        pack_bytes(&others,
                   field->flags & FIELD_PASSWORD ? STR("") : field_value(field, call->body)->text);
    }
    return has_password ? buf_str(&others) : call->request->body;
}

/*
 * nginx may send a request again, so its id stands in for a key that the client did not give. Keys
 * belong to their caller. Anonymous callers cannot be told apart, so theirs belong to the request.
 */
static bool prepare_once(const call_t *call)
{
    const request_t *request = call->request;
    const str_t given = request->params[PARAM_IDEMPOTENCY_KEY];
    const uint64_t caller[] = {call->viewer.key, call->viewer.user, given.len > 0};
    once_t *once = ARENA_NEW(&call->task->arena, once_t, 1);

    if (given.len > MAX_IDEMPOTENCY_KEY) {
        return FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "Idempotency-Key",
                          "Idempotency-Key must be at most %d bytes", MAX_IDEMPOTENCY_KEY);
    }

    once->request = crypto_sign(request->params[PARAM_URI], body_to_remember(call));
    once->key =
        crypto_sign(caller[0] != 0 || caller[1] != 0 ? STR_OF(caller) : STR_OF(once->request),
                    given.len > 0 ? given : request->params[PARAM_ID]);
    call->task->once = given.len > 0 || request->params[PARAM_ID].len > 0 ? once : nullptr;
    return true;
}

static bool handle(call_t *call)
{
    if (!read_input(call) || !caller_create_user(call) ||
        (call->route->method == HTTP_POST && !prepare_once(call))) {
        return false;
    }
    call->request->status = route_status(call->route);
    return call->route->handle(call);
}

/* What the hot set cannot answer keeps its first problem: the thing may well exist. */
static bool handle_degraded(call_t *call, size_t headers_len)
{
    task_t *task = call->task;
    const problem_t cause = task->problem;

    if (cause.kind != PROBLEM_UNAVAILABLE || !(call->route->flags & ROUTE_HOT) ||
        !snapshot_refresh(task)) {
        return false;
    }

    task->degraded = true;
    call->viewer = (viewer_t){};
    call->request->headers.len = headers_len;
    call->out->len = 0;
    if (!handle(call)) {
        task->problem = cause;
        return false;
    }
    return true;
}

static bool run_call(call_t *call)
{
    const size_t headers_len = call->request->headers.len;

    return find_route(call) && read_seen(call) &&
           ((caller_admit(call) && handle(call)) || handle_degraded(call, headers_len));
}

static void finish_reply(call_t *call)
{
    request_t *request = call->request;

    call->task->problem.kind = PROBLEM_NONE;
    if (request->out.len > 0) {
        reply_header(request, "Content-Type", str_from(call->content_type));
    }
    if (call->task->degraded) {
        reply_header(request, "Belfry-Degraded", STR("1"));
    }
    if (request->method == HTTP_GET && request->status == 200) {
        reply_tag(request);
    }

    /* A write that changed nothing still depends on what it found. */
    if (request->method != HTTP_GET) {
        buf_t seen = {.arena = &call->task->arena};

        seen_emit(&seen, call->task);
        reply_header(request, "Belfry-Seen", buf_str(&seen));
    }
}

void dispatch_request_as(request_t *request, const viewer_t *server)
{
    const usec_t began = clock_steady();
    call_t call = {.task = request->task,
                   .request = request,
                   .viewer = *server,
                   .out = &request->out,
                   .content_type = "application/json",
                   .rows = -1};

    if (!cors_apply(request)) {
        if (run_call(&call)) {
            finish_reply(&call);
        } else {
            reply_problem(request);
        }
    }
    access_log_write(&call, clock_steady() - began);
}

void dispatch_request(request_t *request)
{
    dispatch_request_as(request, &(viewer_t){});
}
