#include "api/access_log.h"

#include "api/access_params.h"
#include "base/log.h"
#include "base/log_scrub.h"
#include "base/metrics.h"
#include "monitor/vitals.h"

constexpr int MAX_CLIENT_SHOWN = 128;
constexpr int MAX_NAME_SHOWN = 64;

/* In an outage every request fails alike, and would push the first cause out of the log. */
constexpr int OUTAGE_LINES_A_SECOND = 20; /* for each thread */

/* The line names the route and never the URL, which may hold a secret. */
static buf_t *begin_line(const call_t *call)
{
    const request_t *request = call->request;
    buf_t *line = log_begin();

    emit_str(line, "request_id", request->params[PARAM_ID]);
    log_emit_scrubbed(line, "method", request->params[PARAM_METHOD], MAX_NAME_SHOWN);
    emit_str_or_null(line, "route", str_from(call->route != nullptr ? call->route->path : nullptr));
    emit_int(line, "status", request->status);
    emit_id(line, "user", call->viewer.user);
    return line;
}

static void log_cause(const call_t *call)
{
    static thread_local struct {
        int64_t second;
        int64_t lines;
        int64_t skipped;
    } outage;

    const problem_t *problem = &call->task->problem;
    const int64_t second = clock_steady() / SECOND;

    outage.lines = outage.second == second ? outage.lines + 1 : 1;
    outage.second = second;
    if (problem->kind == PROBLEM_UNAVAILABLE && outage.lines > OUTAGE_LINES_A_SECOND) {
        outage.skipped++;
        return;
    }

    buf_t *line = begin_line(call);

    emit_text(line, "level", "error");
    emit_text(line, "event", "request_failed");
    log_emit_scrubbed(line, "message", str_from(problem->detail), sizeof(problem->detail));
    if (outage.skipped > 0) {
        emit_int(line, "skipped", outage.skipped);
        outage.skipped = 0;
    }
    log_end(LOG_ERRORS);
}

static void emit_outcome(buf_t *line, const call_t *call)
{
    const problem_t *problem = &call->task->problem;

    if (problem->kind != PROBLEM_NONE) {
        emit_text(line, "code", problem_table[problem->kind].code);
    }
    if (problem->kind != PROBLEM_NONE && problem->field[0] != '\0') {
        log_emit_scrubbed(line, "field", str_from(problem->field), MAX_NAME_SHOWN);
    }
    if (call->task->degraded) {
        emit_bool(line, "degraded", true);
    }
    if (call->rows >= 0) {
        emit_int(line, "rows", call->rows);
    }
    emit_int(line, "bytes", (int64_t)call->request->out.len);
}

static void log_request(const call_t *call, usec_t duration)
{
    const request_t *request = call->request;
    const task_t *task = call->task;
    buf_t *line = begin_line(call);

    if (call->viewer.key != 0) {
        emit_id(line, "key", call->viewer.key);
    }
    emit_str(line, "address", request->params[PARAM_ADDRESS]);
    log_emit_scrubbed(line, "client", request->params[PARAM_USER_AGENT], MAX_CLIENT_SHOWN);
    emit_outcome(line, call);
    emit_int(line, "sql", task->statements);
    emit_int(line, "mysql_us", task->mysql_time);
    emit_int(line, "memcached_us", task->memcached_time);
    emit_int(line, "total_us", duration);
    access_params_emit(line, call);
    log_end(LOG_ACCESS);
}

static void count_request(const call_t *call, usec_t duration)
{
    const route_t *route = call->route;
    const unsigned code = call->request->status;
    const char status[] = {(char)('0' + code / 100), (char)('0' + code / 10 % 10),
                           (char)('0' + code % 10), '\0'};

    if (route == nullptr) {
        metric_add(METRIC_REQUESTS, LABELS(nullptr, nullptr, status), 1);
        return;
    }

    const char *method = http_method_names[route->method];

    metric_add(METRIC_REQUESTS, LABELS(method, route->path, status), 1);
    metric_observe(METRIC_ROUTE_TIME, LABELS(method, route->path), duration);

    /* Health checks say nothing about what users get. */
    if (route->pool != POOL_EACH) {
        vitals_count(call->task, call->viewer.user, route->method != HTTP_GET, code >= 500,
                     duration);
    }
}

void access_log_write(const call_t *call, usec_t duration)
{
    count_request(call, duration);
    if (log_settings.access) {
        log_request(call, duration);
    }
    if (call->request->status >= 500 && call->task->problem.kind != PROBLEM_NONE) {
        log_cause(call);
    }
}
