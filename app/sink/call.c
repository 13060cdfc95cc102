#include "sink/call.h"

#include <stdio.h>

#include "base/encode.h"
#include "base/text.h"
#include "sink/faults.h"
#include "sink/record.h"

/* Long after any client has given up. */
constexpr usec_t NO_REPLY_DELAY = 10 * MINUTE;

const str_t sink_header_names[SINK_HEADER_COUNT] = {
#define X(name, text) {text, sizeof(text) - 1},
    SINK_HEADERS(X)
#undef X
};

/* Replies in the order in which they are due. */
typedef struct call_queue {
    TAILQ_HEAD(, sink_call) calls;
    struct event *timer;
    usec_t next_turn; /* under the vendor's rate */
} call_queue_t;

static const struct {
    const char *prefix;
    provider_type_t vendor;
    void (*answer)(sink_call_t *call, str_t rest);
} routes[] = {
    {"/3/", PROVIDER_APNS, apns_answer},
    {"/v1/projects/", PROVIDER_FCM, fcm_answer},
    {"/token", PROVIDER_FCM, fcm_grant},
    {"/v3/message/", PROVIDER_XIAOMI, xiaomi_answer},
    {"/v2/", PROVIDER_GETUI, getui_answer},
    {"/v3/push", PROVIDER_JPUSH, jpush_answer},
    {"/v1/", PROVIDER_HUAWEI, huawei_answer},
    {"/oauth2/v3/token", PROVIDER_HUAWEI, huawei_grant},
    {"/webhook", PROVIDER_WEBHOOK, webhook_answer},
};

static task_t scratch;
static call_queue_t queues[PROVIDER_TYPES + 1]; /* the last holds calls that get no reply */

static void arm(call_queue_t *queue)
{
    const sink_call_t *first = TAILQ_FIRST(&queue->calls);

    if (first != nullptr) {
        const usec_t wait = MAX(0, first->due - clock_steady());

        evtimer_add(queue->timer, (&(struct timeval){wait / SECOND, wait % SECOND}));
    }
}

void call_abandon(sink_call_t *call)
{
    if (call->queue != nullptr) {
        TAILQ_REMOVE(&call->queue->calls, call, peers);
        call->queue = nullptr;
    }
}

static void finish_until(call_queue_t *queue, usec_t time)
{
    for (sink_call_t *call; (call = TAILQ_FIRST(&queue->calls)) != nullptr && call->due <= time;) {
        call_abandon(call);
        call->finish(call);
    }
}

static void on_due(evutil_socket_t, short, void *queue)
{
    finish_until(queue, clock_steady());
    arm(queue);
}

void calls_start(struct event_base *base)
{
    for (size_t i = 0; i < COUNT_OF(queues); i++) {
        TAILQ_INIT(&queues[i].calls);
        queues[i].timer = evtimer_new(base, on_due, &queues[i]);
    }
}

void calls_release(void)
{
    for (size_t i = 0; i < PROVIDER_TYPES; i++) {
        finish_until(&queues[i], INT64_MAX);
        queues[i].next_turn = 0;
    }
}

static void hold(sink_call_t *call, call_queue_t *queue, usec_t due)
{
    call->queue = queue;
    call->due = due;
    TAILQ_INSERT_TAIL(&queue->calls, call, peers);
    if (TAILQ_FIRST(&queue->calls) == call) {
        arm(queue);
    }
}

static void finish_in_turn(sink_call_t *call)
{
    const behaviour_t *behaviour = &behaviours[call->vendor];
    call_queue_t *queue = &queues[call->vendor];

    if (call->unanswered) {
        hold(call, &queues[PROVIDER_TYPES], clock_steady() + NO_REPLY_DELAY);
    } else if (behaviour->delay == 0 && behaviour->rate == 0) {
        call->finish(call);
    } else {
        const usec_t now = clock_steady();

        /* A timer is a little late, so unused turns of the last moment still count. */
        queue->next_turn = MAX(queue->next_turn, now - 10 * MILLISECOND);
        if (behaviour->rate > 0) {
            queue->next_turn += (usec_t)call->recipients * SECOND / behaviour->rate;
        }
        hold(call, queue, MAX(now + behaviour->delay, queue->next_turn));
    }
}

static bool answer_as_vendor(sink_call_t *call, size_t route, str_t rest)
{
    call->vendor = routes[route].vendor;
    tally.requests++;
    if (behaviours[call->vendor].down) {
        return false;
    }
    if (behaviours[call->vendor].silent) {
        call->unanswered = true;
    } else {
        routes[route].answer(call, rest);
    }
    finish_in_turn(call);
    return true;
}

bool call_handle(sink_call_t *call)
{
    str_t path = call->headers[SINK_PATH];
    size_t route = 0;
    bool up = true;

    call->task = &scratch;
    call->now = clock_now() + conditions.clock_offset;
    call->recipients = 1;
    call->unanswered = false;
    call->status = 200;
    call->reply.len = 0;
    call->reply_header_name = nullptr;

    while (route < COUNT_OF(routes) && !str_take_prefix(&path, routes[route].prefix)) {
        route++;
    }
    if (route < COUNT_OF(routes)) {
        up = answer_as_vendor(call, route, path);
    } else {
        control_answer(call, path);
        call->finish(call);
    }
    if (scratch.arena.blocks != nullptr || scratch.problem.kind != PROBLEM_NONE) {
        task_reset(&scratch);
    }
    return up;
}

void call_set_header(sink_call_t *call, const char *name, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    call->reply_header_name = name;
    vsnprintf(call->reply_header, sizeof(call->reply_header), format, args);
    va_end(args);
}

json_object *call_json(const sink_call_t *call)
{
    json_object *tree = nullptr;

    return json_parse(call->task, call->body, &tree) ? tree : nullptr;
}

json_object *call_form(const sink_call_t *call)
{
    arena_t *arena = &call->task->arena;
    str_t type = call->headers[SINK_CONTENT_TYPE];
    buf_t json = {.arena = arena};
    json_object *tree = nullptr;
    bool ok = str_take_prefix(&type, "application/x-www-form-urlencoded");

    emit_open(&json, nullptr, '{');
    for (str_t rest = call->body; ok && rest.len > 0;) {
        str_t pair = str_cut(&rest, '&');
        buf_t name = {.arena = arena};
        buf_t value = {.arena = arena};

        ok = decode_percent(&name, str_cut(&pair, '='), true) &&
             decode_percent(&value, pair, true) && text_length(buf_str(&value)) >= 0;
        emit_data_key(&json, buf_str(&name));
        emit_str(&json, nullptr, buf_str(&value));
    }
    emit_close(&json, '}');
    return ok && json_parse(call->task, buf_str(&json), &tree) ? tree : nullptr;
}
