#include "api/openapi.h"
#include "api/resources.h"
#include "http/reply.h"
#include "monitor/health.h"

static const field_t health_fields[] = {
    {FIELD_NAMED("ok", BOOL)},
    {FIELD_NAMED("down", TEXT), .flags = FIELD_LIST | FIELD_OPTIONAL,
     .doc = "Pools, `mysql` and `memcached`."},
    {},
};

static const shape_t health_shape = {.name = "Health", .parts = {health_fields}};

/* Any object. */
static const shape_t document_shape = {.open = true};

static bool get_liveness(call_t *call)
{
    buf_add(call->out, STR("{\"ok\":true}"));
    return true;
}

static bool get_readiness(call_t *call)
{
    const str_t pool = call->args[0];
    const health_t health = health_check(call->task, pool.len == 0);

    if (pool.len > 0 && str_index(pool, pool_names) < 0) {
        return FAIL(call->task, PROBLEM_NOT_FOUND, "there is no such pool");
    }
    if (!health.ready) {
        call->request->status = 503;
        reply_header(call->request, "Retry-After", STR("1"));
    }

    emit_open(call->out, nullptr, '{');
    emit_bool(call->out, "ok", health.ready);
    emit_open(call->out, "down", '[');
    for (const char *const *name = health.down; *name != nullptr; name++) {
        emit_text(call->out, nullptr, *name);
    }
    emit_close(call->out, ']');
    emit_close(call->out, '}');
    return true;
}

static bool get_openapi(call_t *call)
{
    openapi_emit(call->out);
    return true;
}

const route_t system_routes[] = {
    {HTTP_GET, "/healthz", POOL_EACH, ACCESS_OPEN, .flags = ROUTE_PUSH_MODE | ROUTE_OWN_QUERY,
     .reply = &health_shape, .handle = get_liveness, .name = "getLiveness",
     .summary = "Answers as long as the process lives."},
    {HTTP_GET, "/readyz", POOL_EACH, ACCESS_OPEN, .flags = ROUTE_PUSH_MODE | ROUTE_OWN_QUERY,
     .reply = &health_shape, .handle = get_readiness, .name = "getReadiness",
     .summary = "200 if every pool of the host can serve, else 503 with the same body."},
    {HTTP_GET, "/readyz/{pool}", POOL_EACH, ACCESS_OPEN, .flags = ROUTE_PUSH_MODE | ROUTE_OWN_QUERY,
     .reply = &health_shape, .handle = get_readiness, .name = "getPoolReadiness",
     .summary = "The same for one pool."},
    {HTTP_GET, "/v1/openapi.json", POOL_ENTITY, ACCESS_OPEN, .flags = ROUTE_PUSH_MODE,
     .reply = &document_shape, .handle = get_openapi, .name = "getOpenApi",
     .summary = "This API as OpenAPI 3.1."},
    {},
};
