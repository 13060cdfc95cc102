#include "api/resources.h"
#include "push/audience/estimate.h"
#include "push/audience/spec.h"
#include "push/job/view.h"
#include "push/submit.h"

constexpr usec_t ESTIMATE_PATIENCE = 3 * SECOND;
constexpr usec_t FURTHEST_AHEAD = 366 * DAY;

constexpr int MAX_RATE = 1000000;
constexpr int MAX_BATCH = 10000;
constexpr int MAX_BROADCASTS = 100; /* in a batch: each takes a while to estimate */
constexpr int MAX_TEST_LIST = 100;
constexpr int MAX_UNKNOWN_SHOWN = 1000;

typedef struct {
    value_t audience;
    value_t message;
    value_t lane;
    value_t category;
    value_t ttl;
    value_t send_at;
    value_t local_time;
    value_t rate;
    value_t label;
    value_t to;
} push_input_t;

/* Seconds are optional, and an offset is not allowed. */
static bool parse_wall_time(str_t text, usec_t *wall)
{
    char full[] = "2030-01-31T09:00:00Z";

    if (text.len != strlen("2030-01-31T09:00") && text.len != strlen("2030-01-31T09:00:00")) {
        return false;
    }
    memcpy(full, text.ptr, text.len);
    return clock_parse(str_from(full), wall) && *wall > 0;
}

static const char *wall_time_check(str_t text)
{
    return parse_wall_time(text, &(usec_t){})
               ? nullptr
               : "a time without an offset, such as 2030-01-31T09:00";
}

#define AUDIENCE_INPUT FIELD(push_input_t, audience, OBJECT), .shape = &audience_spec_shape
#define MESSAGE_INPUT FIELD(push_input_t, message, OBJECT), .shape = &message_shape

static const field_t option_inputs[] = {
    {FIELD(push_input_t, lane, CHOICE), .choices = lane_names,
     .doc = "`normal` by default, and `bulk` for everyone."},
    {FIELD(push_input_t, category, TEXT), .check = category_check,
     .doc = "`transactional` by default for a list or a silent push, and else `campaign`."},
    {FIELD(push_input_t, ttl, INT), .min = 1, .max = PUSH_MAX_TTL / SECOND,
     .doc = "Seconds from the due time; 86400 by default."},
    {FIELD(push_input_t, send_at, TIME), .doc = "The due time; now by default."},
    {FIELD(push_input_t, local_time, TEXT), .check = wall_time_check,
     .doc = "Instead, a time on each device's own clock, or in UTC if it has no time zone."},
    {FIELD(push_input_t, rate, INT), .min = 1, .max = MAX_RATE,
     .doc = "Devices a second, at most."},
    {FIELD(push_input_t, label, TEXT), .max = PUSH_MAX_LABEL, .doc = "For the caller's own use."},
    {},
};

static const shape_t push_shape = {
    .name = "NewPush",
    .size = sizeof(push_input_t),
    .parts = {(const field_t[]){{AUDIENCE_INPUT, .flags = FIELD_REQUIRED},
                                {MESSAGE_INPUT, .flags = FIELD_REQUIRED},
                                {}},
              option_inputs},
};

static const shape_t estimate_input_shape = {
    .size = sizeof(push_input_t),
    .parts = {(const field_t[]){{AUDIENCE_INPUT, .flags = FIELD_REQUIRED}, {MESSAGE_INPUT}, {}},
              option_inputs},
};

static const shape_t test_shape = {
    .size = sizeof(push_input_t),
    .parts = {(const field_t[]){{FIELD(push_input_t, to, OBJECT), .shape = &audience_spec_shape,
                                 .flags = FIELD_REQUIRED, .doc = "Up to 100 users or devices."},
                                {MESSAGE_INPUT, .flags = FIELD_REQUIRED},
                                {AUDIENCE_INPUT, .doc = "Passed over, as are the other options."},
                                {}},
              option_inputs},
};

static const field_t unknown_outputs[] = {
    {FIELD_NAMED("unknown", TEXT), .flags = FIELD_LIST,
     .doc = "The first 1,000 of the listed users or devices that do not exist and were skipped."},
    {FIELD_NAMED("unknown_count", INT)},
    {},
};

static const shape_t accepted_shape = {.name = "AcceptedPush",
                                       .parts = {job_fields, unknown_outputs}};

static void emit_unknown(buf_t *out, const unknown_t *unknown)
{
    emit_open(out, "unknown", '[');
    for (size_t i = 0; i < MIN(unknown->count, MAX_UNKNOWN_SHOWN); i++) {
        emit_str(out, nullptr, unknown->at[i]);
    }
    emit_close(out, ']');
    emit_int(out, "unknown_count", (int64_t)unknown->count);
}

static void emit_accepted(buf_t *out, const job_t *job, const unknown_t *unknown)
{
    emit_open(out, nullptr, '{');
    job_emit_members(out, job);
    emit_unknown(out, unknown);
    emit_close(out, '}');
}

static bool read_options(task_t *task, const push_input_t *input, push_draft_t *draft)
{
    const lane_kind_t usual_lane = draft->audience.kind == AUDIENCE_ALL ? LANE_BULK : LANE_NORMAL;
    const char *time_field = input->local_time.given ? "local_time" : "send_at";

    draft->message = input->message.object;
    draft->lane = input->lane.given ? (lane_kind_t)input->lane.number : usual_lane;
    draft->category = category_find(input->category.text);
    draft->ttl = input->ttl.number * SECOND;
    draft->send_at = MAX(input->send_at.time, input->send_at.given); /* 0 would mean now */
    draft->rate = (uint32_t)input->rate.number;
    draft->label = input->label.text;
    parse_wall_time(input->local_time.text, &draft->local_time);

    if (input->send_at.given && input->local_time.given) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, time_field,
                          "give only one of send_at and local_time");
    }
    return MAX(draft->send_at, draft->local_time) <= clock_now() + FURTHEST_AHEAD ||
           FAIL_FIELD(task, PROBLEM_INVALID_FIELD, time_field, "%s must be within a year",
                      time_field);
}

static bool send_push(call_t *call)
{
    const push_input_t *input = call->body;
    const audience_spec_t *spec = input->audience.object;
    task_t *task = call->task;
    push_draft_t draft = {};
    unknown_t unknown;
    const bool ok = push_is_to_few_users(spec)
                        ? read_options(task, input, &draft) &&
                              push_submit_to_few_users(task, &draft, spec, &unknown)
                        : audience_from_spec(task, "audience", spec, &draft.audience, &unknown) &&
                              read_options(task, input, &draft) && push_submit(task, &draft, 1);

    if (ok) {
        emit_accepted(call->out, &draft.job, &unknown);
    }
    return ok;
}

static bool send_test(call_t *call)
{
    const push_input_t *input = call->body;
    push_draft_t draft = {
        .message = input->message.object, .lane = LANE_URGENT, .label = STR("test")};
    unknown_t unknown;

    if (!audience_from_spec(call->task, "to", input->to.object, &draft.audience, &unknown)) {
        return false;
    }
    if (!audience_is_list(&draft.audience) || draft.audience.listed > MAX_TEST_LIST) {
        return FAIL_FIELD(call->task, PROBLEM_INVALID_FIELD, "to",
                          "to must be a list of at most %d users or devices", MAX_TEST_LIST);
    }
    if (!push_submit(call->task, &draft, 1)) {
        return false;
    }
    emit_accepted(call->out, &draft.job, &unknown);
    return true;
}

typedef struct {
    value_t pushes;
} batch_input_t;

static const shape_t batch_shape = {
    .size = sizeof(batch_input_t),
    .parts = {(const field_t[]){{FIELD(batch_input_t, pushes, OBJECT), .shape = &push_shape,
                                 .flags = FIELD_REQUIRED | FIELD_LIST, .max_count = MAX_BATCH},
                                {}}},
};

static const shape_t batch_reply_shape = {
    .parts = {(const field_t[]){{FIELD_NAMED("data", OBJECT), .flags = FIELD_LIST,
                                 .shape = &accepted_shape, .doc = "In the order of the request."},
                                {}}},
};

static bool blame(task_t *task, size_t at)
{
    const problem_t *cause = &task->problem;
    const char *field = str_printf(&task->arena, "pushes[%zu]%s%s", at,
                                   cause->field[0] != '\0' ? "." : "", cause->field)
                            .ptr;

    return FAIL_FIELD(task, cause->kind, field, "pushes[%zu]: %s", at, cause->detail);
}

static bool check_broadcasts(task_t *task, const push_draft_t *drafts, size_t count)
{
    size_t broadcasts = 0;

    for (size_t i = 0; i < count; i++) {
        broadcasts += !audience_is_list(&drafts[i].audience);
    }
    return broadcasts <= MAX_BROADCASTS ||
           FAIL_FIELD(task, PROBLEM_INVALID_FIELD, "pushes",
                      "at most %d pushes of a batch can go to an audience that is no list",
                      MAX_BROADCASTS);
}

static bool send_batch(call_t *call)
{
    const value_t *pushes = &((const batch_input_t *)call->body)->pushes;
    task_t *task = call->task;
    push_draft_t *drafts = ARENA_NEW(&task->arena, push_draft_t, pushes->count);
    unknown_t *unknown = ARENA_NEW(&task->arena, unknown_t, pushes->count);
    names_t names = audience_names_new(task);

    for (size_t i = 0; i < pushes->count; i++) {
        audience_names_add(&names,
                           ((const push_input_t *)pushes->items[i].object)->audience.object);
    }
    for (size_t i = 0; i < pushes->count; i++) {
        const push_input_t *input = pushes->items[i].object;

        if (!audience_from_names(&names, "audience", input->audience.object, &drafts[i].audience,
                                 &unknown[i]) ||
            !read_options(task, input, &drafts[i])) {
            return blame(task, i);
        }
    }

    const bool ok =
        check_broadcasts(task, drafts, pushes->count) && push_submit(task, drafts, pushes->count);

    emit_open(call->out, nullptr, '{');
    emit_open(call->out, "data", '[');
    for (size_t i = 0; i < pushes->count; i++) {
        if (drafts[i].refused) {
            return blame(task, i);
        }
        if (ok) {
            emit_accepted(call->out, &drafts[i].job, &unknown[i]);
        }
    }
    emit_close(call->out, ']');
    emit_close(call->out, '}');
    return ok;
}

static const shape_t estimate_shape = {
    .parts = {(const field_t[]){
                  {FIELD_NAMED("devices", INT)},
                  {FIELD_NAMED("reachable", INT), .doc = "Those with push on and a live token."},
                  {FIELD_NAMED("exact", BOOL),
                   .doc = "False if counting took over 3 s, and the rest was extrapolated."},
                  {},
              },
              unknown_outputs},
};

static bool estimate_push(call_t *call)
{
    const push_input_t *input = call->body;
    audience_t audience;
    unknown_t unknown;
    estimate_t estimate;

    if (!audience_from_spec(call->task, "audience", input->audience.object, &audience, &unknown) ||
        !estimate_audience(call->task, &audience, MAX(clock_now(), input->send_at.time),
                           ESTIMATE_PATIENCE, &estimate)) {
        return false;
    }

    emit_open(call->out, nullptr, '{');
    emit_int(call->out, "devices", (int64_t)estimate.devices);
    emit_int(call->out, "reachable", (int64_t)estimate.reachable);
    emit_bool(call->out, "exact", estimate.exact);
    emit_unknown(call->out, &unknown);
    emit_close(call->out, '}');
    return true;
}

#define SENDING POOL_PUSH, ACCESS_KEY, SCOPE_PUSH, .max_body = REQUEST_MAX_BODY

const route_t push_send_routes[] = {
    {HTTP_POST, "/v1/pushes", SENDING, .body = &push_shape, .reply = &accepted_shape, .status = 202,
     .handle = send_push, .name = "sendPush", .summary = "Accepts a push, durably."},
    {HTTP_POST, "/v1/pushes/batch", SENDING, .body = &batch_shape, .reply = &batch_reply_shape,
     .status = 202, .handle = send_batch, .name = "sendPushes",
     .summary = "Accepts up to 10,000 pushes: all of them, or none."},
    {HTTP_POST, "/v1/pushes/test", SENDING, .body = &test_shape, .reply = &accepted_shape,
     .status = 202, .handle = send_test, .name = "sendTestPush",
     .summary = "Sends a push's message to a few people now, free of caps and quiet hours."},
    {HTTP_POST, "/v1/pushes/estimate", SENDING, .body = &estimate_input_shape,
     .reply = &estimate_shape, .handle = estimate_push, .name = "estimatePush",
     .summary = "Counts the devices of a push's audience, and sends nothing."},
    {},
};
