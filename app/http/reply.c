#include "http/reply.h"

#include "base/emit.h"
#include "base/encode.h"

void reply_header(request_t *request, const char *name, str_t value)
{
    buf_t *headers = &request->headers;

    buf_add_text(headers, name);
    buf_add(headers, STR(": "));
    for (size_t i = 0; i < value.len; i++) {
        if ((uint8_t)value.ptr[i] >= ' ') {
            buf_add_char(headers, value.ptr[i]);
        }
    }
    buf_add(headers, STR("\r\n"));
}

const shape_t reply_problem_shape = {
    .name = "Problem",
    .parts = {(const field_t[]){
        {FIELD_NAMED("type", TEXT), .doc = "`urn:belfry:problem:` and the code."},
        {FIELD_NAMED("title", TEXT), .doc = "What the code means."},
        {FIELD_NAMED("status", INT), .doc = "The HTTP status."},
        {FIELD_NAMED("code", TEXT), .doc = "A stable name to act on."},
        {FIELD_NAMED("detail", TEXT), .doc = "The cause in this case."},
        {FIELD_NAMED("field", TEXT), .flags = FIELD_OPTIONAL, .doc = "The input at fault."},
        {},
    }},
};

static void add_problem_headers(request_t *request, const problem_t *problem)
{
    reply_header(request, "Content-Type", STR("application/problem+json"));
    if (request->status == 429 || request->status == 503) {
        reply_header(request, "Retry-After",
                     str_printf(&request->task->arena, "%u", MAX(problem->retry_after, 1)));
    }
    if (request->status == 401) {
        reply_header(request, "WWW-Authenticate", STR("Bearer"));
    }
}

void reply_problem(request_t *request)
{
    const problem_t *problem = &request->task->problem;
    const problem_info_t *info = &problem_table[problem->kind];
    buf_t *out = &request->out;

    ENSURE(problem->kind != PROBLEM_NONE);
    request->status = info->status;
    add_problem_headers(request, problem);

    out->len = 0;
    emit_open(out, nullptr, '{');
    emit_str(out, "type", str_printf(&request->task->arena, "urn:belfry:problem:%s", info->code));
    emit_text(out, "title", info->title);
    emit_int(out, "status", info->status);
    emit_text(out, "code", info->code);
    emit_text(out, "detail",
              info->status < 500 ? problem->detail
                                 : "the cause is in the error log, by request id");
    if (problem->field[0] != '\0') {
        emit_text(out, "field", problem->field);
    }
    emit_close(out, '}');

    /* Of the answer to an auth_request, nginx reads only the headers. See nginx/upload.conf. */
    if (request->params[PARAM_ADMISSION].len > 0) {
        reply_header(request, "Belfry-Problem", buf_str(out));
    }
}

void reply_tag(request_t *request)
{
    const uint64_t hash = str_hash(buf_str(&request->out), 0);
    const str_t wanted = request->params[PARAM_IF_NONE_MATCH];
    buf_t tag = {.arena = &request->task->arena};

    buf_add_char(&tag, '"');
    encode_hex(&tag, STR_OF(hash));
    buf_add_char(&tag, '"');
    reply_header(request, "ETag", buf_str(&tag));

    /* The header is a list, and a proxy that compresses marks its tags as weak. */
    if (str_contains(wanted, buf_str(&tag)) || str_is(wanted, "*")) {
        request->status = 304;
        request->out.len = 0;
    }
}
