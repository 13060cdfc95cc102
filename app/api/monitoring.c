#include "api/resources.h"

#include "monitor/prometheus.h"
#include "monitor/status.h"
#include "monitor/vitals.h"

constexpr int DEFAULT_SPAN = 300;

typedef struct {
    value_t span;
} status_query_t;

static const field_t status_inputs[] = {
    {FIELD(status_query_t, span, INT), .min = STATUS_POINTS, .max = VITALS_HISTORY,
     .doc = "The seconds that the series covers; 300 by default."},
    {},
};

static const shape_t status_query_shape = {.size = sizeof(status_query_t),
                                           .parts = {status_inputs}};

static bool get_status(call_t *call)
{
    const value_t *span = &((const status_query_t *)call->query)->span;

    status_emit(&call->task->arena, call->out, span->given ? (size_t)span->number : DEFAULT_SPAN);
    return true;
}

static bool get_metrics(call_t *call)
{
    call->content_type = PROMETHEUS_CONTENT_TYPE;
    prometheus_write(&call->task->arena, call->out);
    return true;
}

const route_t monitoring_routes[] = {
    {HTTP_GET, "/v1/status", POOL_ADMIN, ACCESS_KEY, SCOPE_METRICS, .query = &status_query_shape,
     .reply = &status_shape, .handle = get_status, .name = "getStatus",
     .summary = "This host's vital figures, dependencies, roles, queues and firing alerts."},
    {HTTP_GET, "/metrics", POOL_ADMIN, ACCESS_KEY, SCOPE_METRICS, .status = 200,
     .handle = get_metrics, .name = "getMetrics",
     .summary = "The metrics of all of this host's processes, in Prometheus's text format."},
    {},
};
