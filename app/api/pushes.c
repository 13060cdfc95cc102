#include "api/paging.h"
#include "api/resources.h"
#include "entity/user_ref.h"
#include "push/device/device.h"
#include "push/job/control.h"
#include "push/ledger/history.h"
#include "push/provider/provider.h"

static const shape_t job_shape = {.name = "PushSummary", .parts = {job_fields}};

static const shape_t push_shape = {
    .name = "Push",
    .parts = {job_fields,
              (const field_t[]){{FIELD_NAMED("waiting", OBJECT), .flags = FIELD_LIST,
                                 .shape = &job_waiting_shape, .doc = "Why devices are pending."},
                                {0}}},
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
    emit_open(call->out, NULL, '{');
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

/* A zeroed place is the end. */
static void close_page(const call_t *call, str_t list, const job_place_t *next)
{
    cursor_emit_bytes(call->out, "next", list, next->id != 0 ? STR_OF(*next) : STR(""));
    emit_null(call->out, "newer");
    emit_close(call->out, '}');
}

typedef struct {
    list_query_t page;
    value_t origin;
} job_query_t;

static const field_t before_input[] = {
    {FIELD(list_query_t, before, TIME), .doc = "Starts before this time."},
    {0},
};

static const shape_t history_query_shape = {.size = sizeof(list_query_t),
                                            .parts = {paging_inputs, before_input}};

static const shape_t job_query_shape = {
    .size = sizeof(job_query_t),
    .parts = {paging_inputs, before_input,
              (const field_t[]){{FIELD(job_query_t, origin, CHOICE), .flags = FIELD_LIST,
                                 .choices = origin_names,
                                 .doc = "`direct` is to a list of users, devices or tokens, and "
                                        "`broadcast` to any other audience."},
                                {0}}},
};

static bool read_place(const call_t *call, str_t list, job_place_t *place)
{
    const list_query_t *query = call->query;

    *place = query->before.given ? (job_place_t){.created_at = query->before.time} : JOB_NEWEST;
    return cursor_read_struct(call->task, list, query->cursor.text, place, sizeof(*place));
}

static bool list_pushes(call_t *call)
{
    const value_t *wanted = &((const job_query_t *)call->query)->origin;
    const size_t limit = paging_limit(call);
    unsigned origins = wanted->given ? 0 : ~0U;
    job_place_t place;
    jobs_t jobs;

    for (size_t i = 0; i < wanted->count; i++) {
        origins |= 1U << wanted->items[i].number;
    }
    if (!read_place(call, STR("pushes"), &place) ||
        !job_list(call->task, origins, place, limit + 1, &jobs)) {
        return false;
    }

    call->rows = (int64_t)MIN(jobs.count, limit);
    emit_open(call->out, NULL, '{');
    emit_open(call->out, "data", '[');
    for (const job_t *job = jobs.at; job < jobs.at + call->rows; job++) {
        place = (job_place_t){job->created_at, job->id};
        emit_open(call->out, NULL, '{');
        job_emit_members(call->out, job);
        emit_close(call->out, '}');
    }
    emit_close(call->out, ']');
    close_page(call, STR("pushes"), jobs.count > limit ? &place : &(job_place_t){0});
    return true;
}

static bool list_user_pushes(call_t *call)
{
    uint64_t user = 0;
    job_place_t place;

    emit_open(call->out, NULL, '{');
    if (!call_user(call, 0, &user) || !read_place(call, STR("user pushes"), &place) ||
        !history_emit(call->task, call->out, "data", user, paging_limit(call), &place)) {
        return false;
    }
    close_page(call, STR("user pushes"), &place);
    return true;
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
        {0},
    }},
};

static bool trace_push(call_t *call)
{
    const trace_query_t *query = call->query;
    task_t *task = call->task;
    findings_t findings;
    uint64_t user = 0;
    job_t job;

    if (query->user.given + query->device.given + query->token.given != 1) {
        return FAIL(task, PROBLEM_MISSING_FIELD, "give exactly one of user, device and token");
    }
    if (!load_named(call, &job) ||
        !(query->token.given    ? trace_token(task, &job, query->token.text, &findings)
          : query->device.given ? trace_device(task, &job, query->device.text, &findings)
                                : user_ref_resolve_all(task, &query->user.text, 1, &user) &&
                                      trace_user(task, &job, user, &findings))) {
        return false;
    }

    emit_open(call->out, NULL, '{');
    findings_emit(call->out, "data", findings);
    close_page(call, STR(""), &(job_place_t){0});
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
    {HTTP_GET, "/v1/users/{id}/pushes", OPERATING, .query = &history_query_shape,
     .reply = &history_page_shape, .handle = list_user_pushes, .name = "listUserPushes",
     .summary = "Lists a user's recent pushes with their outcomes. A page may be short."},
    {0},
};
