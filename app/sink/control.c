/* The routes under /sink/, by which tests and people see what arrived and stage faults. */
#include "http/input.h"
#include "sink/faults.h"
#include "sink/record.h"
#include "sink/serve.h"

#define SHAPE_OF(type, ...)                                                  \
    {                                                                        \
        .size = sizeof(type), .parts = {(const field_t[]){__VA_ARGS__, {}} } \
    }

#define PROVIDER_FIELD(type) {FIELD(type, provider, CHOICE), .choices = provider_type_names}

typedef struct {
    value_t distinct;
} count_query_t;

typedef struct {
    value_t provider, token, limit;
} list_query_t;

typedef struct {
    value_t provider, delay_ms, rate, streams, goaway_every, goaway_above, down, silent;
    value_t first_streams, clock_offset_s, token_lifetime_s, keep;
} behaviour_input_t;

typedef struct {
    value_t provider, tokens, prefix, sign_in, every, times;
    value_t action, status, reason, message, body, timestamp_ms, retry_after;
} fault_input_t;

static const shape_t count_shape = SHAPE_OF(count_query_t, {FIELD(count_query_t, distinct, BOOL)});

static const shape_t list_shape =
    SHAPE_OF(list_query_t, PROVIDER_FIELD(list_query_t), {FIELD(list_query_t, token, TEXT)},
             {FIELD(list_query_t, limit, INT), .min = 1});

static const field_t behaviour_fields[] = {
    PROVIDER_FIELD(behaviour_input_t),
    {FIELD(behaviour_input_t, delay_ms, INT), .max = 3600000},
    {FIELD(behaviour_input_t, rate, INT), .max = 1000000},
    {FIELD(behaviour_input_t, streams, INT), .max = 100000},
    {FIELD(behaviour_input_t, goaway_every, INT)},
    {FIELD(behaviour_input_t, goaway_above, INT)},
    {FIELD(behaviour_input_t, down, BOOL)},
    {FIELD(behaviour_input_t, silent, BOOL)},
    {FIELD(behaviour_input_t, first_streams, INT), .max = 100000},
    {FIELD(behaviour_input_t, clock_offset_s, INT), .min = -INT32_MAX, .max = INT32_MAX},
    {FIELD(behaviour_input_t, token_lifetime_s, INT), .min = 1, .max = 86400},
    {FIELD(behaviour_input_t, keep, INT), .max = 10000000},
    {},
};

static const field_t fault_fields[] = {
    PROVIDER_FIELD(fault_input_t),
    {FIELD(fault_input_t, tokens, TEXT), .flags = FIELD_LIST},
    {FIELD(fault_input_t, prefix, TEXT)},
    {FIELD(fault_input_t, sign_in, BOOL)},
    {FIELD(fault_input_t, every, INT), .min = 1},
    {FIELD(fault_input_t, times, INT), .min = 1},
    {FIELD(fault_input_t, action, CHOICE),
     .choices = (const char *const[]){"refuse", "swallow", "lose_reply", nullptr}},
    {FIELD(fault_input_t, status, INT), .min = 200, .max = 599},
    {FIELD(fault_input_t, reason, TEXT), .max = 100},
    {FIELD(fault_input_t, message, TEXT), .max = 1000},
    {FIELD(fault_input_t, body, TEXT)},
    {FIELD(fault_input_t, timestamp_ms, INT)},
    {FIELD(fault_input_t, retry_after, TEXT), .max = 39},
    {},
};

static const shape_t behaviour_shape = {.size = sizeof(behaviour_input_t),
                                        .parts = {behaviour_fields}};
static const shape_t fault_shape = {.size = sizeof(fault_input_t), .parts = {fault_fields}};
static const shape_t no_input = {.size = 1};

static void count(sink_call_t *call, const void *input)
{
    record_emit_counts(&call->reply, ((const count_query_t *)input)->distinct.flag);
}

static void list(sink_call_t *call, const list_query_t *query, bool refusals)
{
    const record_filter_t filter = {
        .limit = query->limit.given ? (size_t)query->limit.number : SIZE_MAX,
        .token = query->token.text,
        .vendor = query->provider.given ? (int)query->provider.number : -1,
        .refusals = refusals,
    };

    record_emit_pushes(&call->reply, &filter);
}

static void list_pushes(sink_call_t *call, const void *input)
{
    list(call, input, false);
}

static void list_refusals(sink_call_t *call, const void *input)
{
    list(call, input, true);
}

static void set_number(int64_t *number, const value_t *value, int64_t unit)
{
    if (value->given) {
        *number = value->number * unit;
    }
}

static void set_behaviour(sink_call_t *, const void *data)
{
    const behaviour_input_t *input = data;

    for (size_t i = 0; i < PROVIDER_TYPES; i++) {
        behaviour_t *behaviour = &behaviours[i];

        if (input->provider.given && input->provider.number != (int64_t)i) {
            continue;
        }
        set_number(&behaviour->delay, &input->delay_ms, MILLISECOND);
        set_number(&behaviour->rate, &input->rate, 1);
        set_number(&behaviour->streams, &input->streams, 1);
        set_number(&behaviour->goaway_every, &input->goaway_every, 1);
        set_number(&behaviour->goaway_above, &input->goaway_above, 1);
        behaviour->down = input->down.given ? input->down.flag : behaviour->down;
        behaviour->silent = input->silent.given ? input->silent.flag : behaviour->silent;
    }
    set_number(&conditions.first_streams, &input->first_streams, 1);
    set_number(&conditions.clock_offset, &input->clock_offset_s, SECOND);
    set_number(&conditions.token_lifetime, &input->token_lifetime_s, SECOND);
    if (input->keep.given) {
        record_keep((size_t)input->keep.number);
    }
    if (input->delay_ms.given || input->rate.given) {
        calls_release();
    }
    serve_h2_announce_limits();
}

static void add_fault(sink_call_t *, const void *data)
{
    const fault_input_t *input = data;
    arena_t *memory = nullptr;
    fault_t *fault = faults_add(&memory);

    *fault = (fault_t){
        .vendors = input->provider.given ? 1U << input->provider.number : ~0U,
        .prefix = str_copy(memory, input->prefix.text),
        .on_sign_in = input->sign_in.flag,
        .every = MAX(input->every.number, 1),
        .times = input->times.given ? input->times.number : -1,
        .action = (fault_action_t)input->action.number,
        .status = (uint16_t)input->status.number,
        .reason = str_copy(memory, input->reason.text),
        .message = str_copy(memory, input->message.text),
        .body = input->body.given ? str_copy(memory, input->body.text) : (str_t){},
        .timestamp = input->timestamp_ms.number,
        .retry_after = str_copy(memory, input->retry_after.text),
    };
    for (size_t i = 0; i < input->tokens.count; i++) {
        ids_add(memory, &fault->tokens, str_hash(input->tokens.items[i].text, 0));
    }
    ids_sort_unique(&fault->tokens);
}

static void clear_faults(sink_call_t *, const void *)
{
    faults_clear();
}

static void expire(sink_call_t *, const void *)
{
    conditions.epoch++;
}

static void reset(sink_call_t *, const void *)
{
    faults_reset();
    calls_release();
    record_reset();
    serve_h2_announce_limits();
}

static const struct {
    const char *method;
    const char *path;
    const shape_t *input; /* the query of a GET, else the body */
    void (*run)(sink_call_t *call, const void *input);
} routes[] = {
    {"GET", "/sink/count", &count_shape, count},
    {"GET", "/sink/pushes", &list_shape, list_pushes},
    {"GET", "/sink/refusals", &list_shape, list_refusals},
    {"POST", "/sink/behaviour", &behaviour_shape, set_behaviour},
    {"POST", "/sink/faults", &fault_shape, add_fault},
    {"DELETE", "/sink/faults", &no_input, clear_faults},
    {"POST", "/sink/expire", &no_input, expire},
    {"POST", "/sink/reset", &no_input, reset},
};

static void refuse(sink_call_t *call, uint16_t status, const char *detail)
{
    call->status = status;
    emit_open(&call->reply, nullptr, '{');
    emit_text(&call->reply, "detail", detail);
    emit_close(&call->reply, '}');
}

void control_answer(sink_call_t *call, str_t rest)
{
    const str_t method = call->headers[SINK_METHOD];
    const str_t path = str_cut(&rest, '?');

    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (!str_is(method, routes[i].method) || !str_is(path, routes[i].path)) {
            continue;
        }

        const void *input = str_is(method, "GET")
                                ? input_from_query(call->task, routes[i].input, rest)
                                : input_from_json(call->task, routes[i].input, call->body);

        if (input == nullptr) {
            refuse(call, 400, call->task->problem.detail);
            return;
        }
        routes[i].run(call, input);
        buf_add(&call->reply, call->reply.len == 0 ? STR("{}\n") : STR("\n"));
        return;
    }
    refuse(call, 404, "no vendor has this path; try GET /sink/count or GET /sink/pushes");
}
