#include "api/access_log.h"

#include "base/log.h"
#include "base/text.h"

enum {
    MAX_CLIENT_SHOWN = 128
};

static buf_t *begin_line(const call_t *call)
{
    const request_t *request = call->request;
    buf_t *line = log_begin();

    emit_str(line, "request_id", request->params[PARAM_ID]);
    emit_str(line, "method", request->params[PARAM_METHOD]);
    emit_str_or_null(line, "route", str_from(call->route != NULL ? call->route->path : NULL));
    emit_int(line, "status", request->status);
    return line;
}

static void log_cause(const call_t *call)
{
    buf_t *line = begin_line(call);

    emit_text(line, "level", "error");
    emit_text(line, "event", "request_failed");
    emit_text(line, "message", call->task->problem.detail);
    log_end(LOG_ERRORS);
}

void access_log_write(const call_t *call, usec_t duration)
{
    const request_t *request = call->request;
    const task_t *task = call->task;
    buf_t *line = begin_line(call);

    emit_id(line, "user", call->viewer.user);
    if (call->viewer.key != 0) {
        emit_id(line, "key", call->viewer.key);
    }
    emit_str(line, "address", request->params[PARAM_ADDRESS]);
    emit_str(line, "client", text_truncate(request->params[PARAM_USER_AGENT], MAX_CLIENT_SHOWN));
    if (task->problem.kind != PROBLEM_NONE) {
        emit_text(line, "code", problem_table[task->problem.kind].code);
    }
    if (call->rows >= 0) {
        emit_int(line, "rows", call->rows);
    }
    emit_int(line, "sql", task->statements);
    emit_int(line, "mysql_us", task->mysql_time);
    emit_int(line, "memcached_us", task->memcached_time);
    emit_int(line, "total_us", duration);
    log_end(LOG_ACCESS);

    if (request->status >= 500 && task->problem.kind != PROBLEM_NONE) {
        log_cause(call);
    }
}
