/* JPush's side of REST v3: handing out de-duplication keys, and pushes to registration ids. */
#include <inttypes.h>

#include "base/encode.h"
#include "sink/check.h"

static uint16_t status_for(int64_t code)
{
    static const int64_t statuses[][2] = {{1000, 500}, {1001, 405}, {1004, 401},
                                          {1020, 404}, {1030, 503}, {2002, 429}};

    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (statuses[i][0] == code) {
            return (uint16_t)statuses[i][1];
        }
    }
    return code > 2000 ? 403 : 400;
}

static void refuse(sink_call_t *call, const tokens_t *tokens, const fault_t *fault)
{
    int64_t code = 0;

    if (!str_to_i64(fault->reason, &code)) {
        code = 1000;
    }
    if (fault->retry_after.len > 0) {
        call->reply_header_name = "x-rate-limit-reset";
    }
    call->status = fault_status(fault, status_for(code));
    buf_printf(&call->reply, "{\"error\":{\"code\":%" PRId64, code);
    emit_str(&call->reply, "message", fault->message);
    buf_add(&call->reply, STR("}}"));
    record_refusals(call, tokens->at, tokens->count, fault->reason);
}

static void refuse_for(sink_call_t *call, const char *code)
{
    refuse(call, &(tokens_t){}, &(fault_t){.reason = str_from(code), .message = STR("refused")});
}

static void hand_out_keys(sink_call_t *call, str_t query)
{
    uint64_t count = 1;

    if (str_take_prefix(&query, "?count=") &&
        (!str_to_u64(str_cut(&query, '&'), &count) || count < 1 || count > 1000)) {
        refuse_for(call, "1003");
        return;
    }
    buf_add(&call->reply, STR("{\"cidlist\":["));
    for (uint64_t i = 0; i < count; i++) {
        emit_str(&call->reply, nullptr, crypto_token(&call->task->arena, SINK_APP_KEY "-"));
    }
    buf_add(&call->reply, STR("]}"));
}

static const char *check_push(json_object *push, size_t count)
{
    json_object *notification = json_member(push, "notification");
    json_object *options = json_member(push, "options");
    json_object *android = json_member(notification, "android");
    str_t key = vendor_word(push, "cid");

    if (!check_members(push, "platform audience notification message options cid callback "
                             "notification_3rd inapp_message sms_message live_activity") ||
        !check_optional_members(notification, "alert android ios hmos quickapp voip") ||
        !check_optional_members(options, "sendno time_to_live override_msg_id apns_production "
                                         "apns_collapse_id big_push_duration classification "
                                         "third_party_channel")) {
        return push != nullptr ? "1009" : "1003";
    }
    if (json_member(push, "platform") == nullptr ||
        (notification == nullptr && json_member(push, "message") == nullptr) ||
        (android != nullptr && json_member(android, "alert") == nullptr &&
         json_member(notification, "alert") == nullptr)) {
        return "1002";
    }
    if (count == 0 || !check_range(json_member(options, "time_to_live"), 0, 10 * DAY / SECOND) ||
        vendor_word(options, "apns_collapse_id").len > 64 ||
        (key.len > 0 && !str_take_prefix(&key, SINK_APP_KEY "-"))) {
        return "1003";
    }
    return vendor_size_of(notification, "android") + vendor_size_of(push, "message") > 4000 ||
                   vendor_size_of(notification, "ios") > 3584
               ? "1005"
               : nullptr;
}

static void push(sink_call_t *call)
{
    json_object *request = call_json(call);
    json_object *ids = json_member(json_member(request, "audience"), "registration_id");
    const tokens_t tokens = tokens_from_json(call, ids, 1000);
    const char *code = check_push(request, tokens.count);
    const str_t key = vendor_word(request, "cid");
    const fault_t *fault = nullptr;

    if (code != nullptr) {
        refuse_for(call, code);
        return;
    }
    if (tokens_meet_faults(call, &tokens, nullptr, &fault)) {
        return;
    }
    if (fault != nullptr) {
        refuse(call, &tokens, fault);
        return;
    }
    if (key.len == 0 || !record_is_repeat(key)) {
        tokens_record(call, &tokens, key, without_member(call, request, "audience"), nullptr);
    }
    buf_printf(&call->reply, "{\"sendno\":\"0\",\"msg_id\":\"%" PRIu64 "\"}", tally.requests);
}

void jpush_answer(sink_call_t *call, str_t rest)
{
    arena_t *arena = &call->task->arena;
    buf_t expected = {.arena = arena};

    buf_add(&expected, STR("Basic "));
    encode_base64(&expected, str_printf(arena, SINK_APP_KEY ":%s", identity.secret));
    if (!str_equal(call->headers[SINK_AUTHORIZATION], buf_str(&expected))) {
        refuse_for(call, "1004");
    } else if (str_take_prefix(&rest, "/cid")) {
        hand_out_keys(call, rest);
    } else if (rest.len > 0 || !str_is(call->headers[SINK_METHOD], "POST")) {
        refuse_for(call, "1001");
    } else {
        push(call);
    }
}
