/* Huawei's side of Push Kit v1, and of its OAuth sign-in. */
#include <inttypes.h>

#include "sink/check.h"

#define ILLEGAL "illegal_tokens"

static void reply(sink_call_t *call, str_t code, str_t message)
{
    emit_open(&call->reply, nullptr, '{');
    emit_str(&call->reply, "code", code);
    emit_str(&call->reply, "msg", message);
    emit_id(&call->reply, "requestId", tally.requests);
    emit_close(&call->reply, '}');
}

static void refuse(sink_call_t *call, const tokens_t *tokens, const fault_t *fault)
{
    call->status = fault_status(fault, 200);
    reply(call, fault->reason, fault->message);
    record_refusals(call, tokens->at, tokens->count, fault->reason);
}

static void refuse_for(sink_call_t *call, uint16_t status, const char *code)
{
    refuse(call, &(tokens_t){},
           &(fault_t){.status = status, .reason = str_from(code), .message = STR("refused")});
}

static const char *check_message(json_object *message)
{
    json_object *android = json_member(message, "android");
    json_object *notification = json_member(android, "notification");
    json_object *data = json_member(message, "data");
    json_object *click = json_member(json_member(notification, "click_action"), "type");

    if (!check_members(message, "data notification android apns webpush topic condition") ||
        (data != nullptr && !json_object_is_type(data, json_type_string)) ||
        (notification == nullptr && data == nullptr) ||
        (notification != nullptr && (click == nullptr || !check_range(click, 1, 3)))) {
        return "80100003";
    }
    if (!check_seconds(json_member(android, "ttl"), 15 * DAY / SECOND)) {
        return "80100004";
    }
    if (!check_range(json_member(android, "collapse_key"), -1, 100)) {
        return "80100013";
    }
    return json_compact(message).len > 4096 ? "80300008" : nullptr;
}

static void accept_push(sink_call_t *call, const tokens_t *tokens, json_object *request)
{
    buf_t result = {.arena = &call->task->arena};
    size_t failures = 0;

    emit_open(&result, nullptr, '{');
    emit_open(&result, ILLEGAL, '[');
    for (size_t i = 0; i < tokens->count; i++) {
        if (tokens->singled_out[i]) {
            emit_str(&result, nullptr, tokens->at[i]);
            failures++;
        }
    }
    buf_printf(&result, "],\"success\":%zu,\"failure\":%zu}", tokens->count - failures, failures);

    tokens_record(call, tokens, STR(""), request, ILLEGAL);
    if (failures == tokens->count) {
        reply(call, STR("80300007"), STR("All the tokens are invalid"));
    } else if (failures > 0) {
        reply(call, STR("80100000"), buf_str(&result));
    } else {
        reply(call, STR("80000000"), STR("Success"));
    }
}

static tokens_t read_targets(const sink_call_t *call, json_object *message)
{
    const str_t topic = vendor_word(message, "topic");
    const str_t audience = topic.len > 0 ? topic : vendor_word(message, "condition");

    if (audience.len == 0) {
        return tokens_from_json(call, json_member(message, "token"), 1000);
    }

    const tokens_t one = tokens_new(call, 1);

    one.at[0] = audience;
    return one;
}

static void send_message(sink_call_t *call)
{
    json_object *request = call_json(call);
    json_object *message = json_member(request, "message");
    const tokens_t tokens = read_targets(call, message);
    const char *code =
        tokens.count > 0 ? check_message(without_member(call, message, "token")) : "80300010";
    const fault_t *fault = nullptr;

    if (code != nullptr) {
        refuse_for(call, 400, code);
    } else if (tokens_meet_faults(call, &tokens, ILLEGAL, &fault)) {
        return;
    } else if (fault != nullptr) {
        refuse(call, &tokens, fault);
    } else {
        accept_push(call, &tokens, request);
    }
}

void huawei_answer(sink_call_t *call, str_t rest)
{
    str_t credential = call->headers[SINK_AUTHORIZATION];

    if (!str_is(rest, SINK_APP_ID "/messages:send")) {
        refuse_for(call, 404, "80300002");
    } else if (!str_take_prefix(&credential, "Bearer ") || !identity_honours(call, credential)) {
        refuse_for(call, 401, "80200003");
    } else {
        send_message(call);
    }
}

void huawei_grant(sink_call_t *call, str_t)
{
    json_object *form = call_form(call);
    const bool known = str_is(vendor_word(form, "grant_type"), "client_credentials") &&
                       str_is(vendor_word(form, "client_id"), SINK_APP_ID) &&
                       str_is(vendor_word(form, "client_secret"), identity.secret);

    answer_oauth(call, known ? nullptr : "1101");
}
