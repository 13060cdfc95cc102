#include "admin/console.h"

#include "admin/assets.h"
#include "admin/audit.h"
#include "admin/cookie.h"
#include "admin/gate.h"
#include "admin/session.h"
#include "api/access_log.h"
#include "api/dispatch.h"
#include "base/service.h"
#include "http/reply.h"

#define ROOT "/admin"

/* With trusted types required and none defined, no string can become markup or script. */
#define CONTENT_POLICY                                                                            \
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; media-src 'self'; " \
    "connect-src 'self'; form-action 'none'; base-uri 'none'; frame-ancestors 'none'; "           \
    "require-trusted-types-for 'script'; trusted-types 'none'"

bool console_open(task_t *task)
{
    if (!console_session_open(task)) {
        return false;
    }
    assets_open();
    service_add_duty(
        &(duty_t){.name = "prune_audit", .work = WORK_BULK, .interval = HOUR, .step = audit_prune});
    return true;
}

static void add_guards(request_t *request)
{
    reply_header(request, "Content-Security-Policy", STR(CONTENT_POLICY));
    reply_header(request, "X-Content-Type-Options", STR("nosniff"));
    reply_header(request, "Referrer-Policy", STR("same-origin"));
    reply_header(request, "Cross-Origin-Resource-Policy", STR("same-origin"));
}

/* `rest` is what follows ROOT in the path. */
static void serve_page(request_t *request, str_t rest)
{
    static const route_t page_route = {HTTP_GET, ROOT "/{file}", POOL_ADMIN, .name = "getPage"};
    const usec_t began = clock_steady();

    if (!str_take_prefix(&rest, "/")) {
        request->status = 308;
        reply_header(request, "Location", STR(ROOT "/"));
    } else if (!assets_serve(request, rest)) {
        reply_problem(request);
    }
    access_log_write(
        &(call_t){.task = request->task, .request = request, .route = &page_route, .rows = -1},
        clock_steady() - began);
}

void console_request(request_t *request)
{
    str_t rest = request->path;

    if (str_take_prefix(&rest, CONSOLE_API "/")) {
        add_guards(request);
        gate_request(request);
    } else if (str_take_prefix(&rest, ROOT)) {
        add_guards(request);
        serve_page(request, rest);
    } else {
        dispatch_request(request);
    }
}
