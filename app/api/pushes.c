#include "api/paging.h"
#include "api/resources.h"
#include "entity/user_ref.h"
#include "push/device/device.h"
#include "push/job/control.h"
#include "push/job/listing.h"
#include "push/job/view.h"
#include "push/ledger/history.h"
#include "push/ledger/trace.h"
#include "push/provider/provider.h"

static const shape_t job_shape = {.name = "PushSummary", .parts = {job_fields}};

static const shape_t push_shape = {
    .name = "Push",
    .parts = {job_fields,
              (const field_t[]){{FIELD_NAMED("waiting", OBJECT), .flags = FIELD_LIST,
                                 .shape = &job_waiting_shape, .doc = "Why devices are pending."},
                                {}}},
};

static const shape_t job_page_shape = PAGE_SHAPE("PushPage", job_shape);
static const shape_t trace_shape = PAGE_SHAPE("PushTrace", finding_shape);
static const shape_t history_page_shape = PAGE_SHAPE("UserPushPage", history_shape);

static bool load_named(call_t *call, job_t *job)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) && job_load(call->task, id, job);
}

static bool get_push(call_t *call)
{
    job_t job;

    if (!load_named(call, &job)) {
        return false;
    }
    emit_open(call->out, nullptr, '{');
    job_emit_members(call->out, &job);
    const bool ok = job_emit_waiting(call->task, call->out, "waiting", &job);

    emit_close(call->out, '}');
    return ok;
}

static bool control_push(call_t *call)
{
    uint64_t id = 0;

    return call_id(call, 0, &id) &&
           job_control(call->task, id, *(const control_t *)call->route->context) && get_push(call);
}

typedef struct {
    list_query_t page;
    value_t origin;
} job_query_t;

static const shape_t job_query_shape = {
    .size = sizeof(job_query_t),
    .parts = {paging_inputs, start_inputs,
              (const field_t[]){{FIELD(job_query_t, origin, CHOICE), .flags = FIELD_LIST,
                                 .choices = origin_names,
                                 .doc = "`direct` is to a list of users, devices or tokens, and "
                                        "`broadcast` to any other audience."},
                                {}}},
};

static bool respond_page(call_t *call, list_t *list, uint64_t owner)
{
    const bool ok = paging_begin(call, list, owner, HEADING_OLDER);

    emit_close(call->out, '}');
    return ok;
}

static bool list_pushes(call_t *call)
{
    const value_t *wanted = &((const job_query_t *)call->query)->origin;
    unsigned origins = wanted->given ? 0 : ~0U;
    list_t list;

    for (size_t i = 0; i < wanted->count; i++) {
        origins |= 1U << wanted->items[i].number;
    }
    job_open_list(call->task, origins, &list);
    return respond_page(call, &list, 0);
}

static bool list_user_pushes(call_t *call)
{
    viewer_t user = {};
    sight_t sight;
    list_t list;

    if (!call_user(call, 0, &user.user) || !sight_open(call->task, &user, &sight)) {
        return false;
    }
    history_open(&sight, &list);
    return respond_page(call, &list, user.user);
}

typedef struct {
    value_t user;
    value_t device;
    value_t token;
} trace_query_t;

static const shape_t trace_query_shape = {
    .size = sizeof(trace_query_t),
    .parts = {(const field_t[]){
        {FIELD(trace_query_t, user, TEXT), .check = user_ref_check},
        {FIELD(trace_query_t, device, TEXT), .check = device_id_check},
        {FIELD(trace_query_t, token, TEXT), .flags = FIELD_SECRET, .min = 1,
         .max = PROVIDER_MAX_TOKEN},
        {},
    }},
};

static bool trace_named_user(task_t *task, const job_t *job, str_t ref, findings_t *findings)
{
    traced_user_t user;
    uint64_t id = 0;

    return user_ref_resolve_all(task, &ref, 1, &id) && trace_load_user(task, id, &user) &&
           trace_user(task, job, &user, findings);
}

static bool trace_push(call_t *call)
{
    const trace_query_t *query = call->query;
    task_t *task = call->task;
    findings_t findings;
    job_t job;

    if (query->user.given + query->device.given + query->token.given != 1) {
        return FAIL(task, PROBLEM_MISSING_FIELD, "give exactly one of user, device and token");
    }
    if (!load_named(call, &job) ||
        !(query->token.given    ? trace_token(task, &job, query->token.text, &findings)
          : query->device.given ? trace_device(task, &job, query->device.text, &findings)
                                : trace_named_user(task, &job, query->user.text, &findings))) {
        return false;
    }

    emit_open(call->out, nullptr, '{');
    findings_emit(call->out, "data", findings);
    emit_null(call->out, "next");
    emit_null(call->out, "newer");
    emit_close(call->out, '}');
    return true;
}

#define OPERATING POOL_PUSH, ACCESS_KEY, SCOPE_PUSH
#define CONTROLLING(control)                                                               \
    OPERATING, .reply = &push_shape, .handle = control_push, .context = &(const control_t) \
    {                                                                                      \
        control                                                                            \
    }

const route_t push_routes[] = {
    {HTTP_GET, "/v1/pushes", OPERATING, .query = &job_query_shape, .reply = &job_page_shape,
     .handle = list_pushes, .name = "listPushes", .summary = "Lists pushes, newest first."},
    {HTTP_GET, "/v1/pushes/{id}", OPERATING, .reply = &push_shape, .handle = get_push,
     .name = "getPush", .summary = "Gets a push with its counts."},
    {HTTP_POST, "/v1/pushes/{id}/pause", CONTROLLING(CONTROL_PAUSED), .name = "pausePush",
     .summary = "Pauses a push. Its time to live runs on."},
    {HTTP_POST, "/v1/pushes/{id}/resume", CONTROLLING(CONTROL_GO), .name = "resumePush",
     .summary = "Resumes a paused push."},
    {HTTP_POST, "/v1/pushes/{id}/cancel", CONTROLLING(CONTROL_CANCELLED), .name = "cancelPush",
     .summary = "Cancels what is unsent of a push."},
    {HTTP_GET, "/v1/pushes/{id}/trace", OPERATING, .query = &trace_query_shape,
     .reply = &trace_shape, .handle = trace_push, .name = "tracePush",
     .summary = "Says what became of a push for one user, device or token, and why."},
    {HTTP_GET, "/v1/users/{id}/pushes", OPERATING, .query = &timed_query_shape,
     .reply = &history_page_shape, .handle = list_user_pushes, .name = "listUserPushes",
     .summary = "Lists a user's recent pushes with their outcomes. A page may be short."},
    {},
};
