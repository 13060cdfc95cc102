/* Getui's side of REST v2: signing in, and single pushes, alone or in a batch. */
#include <inttypes.h>

#include "base/encode.h"
#include "sink/check.h"

#define DORMANT "successed_ignore"

static uint16_t status_for(int64_t code)
{
    if (code == 404) {
        return 404;
    }
    if (code < 10000) {
        return 200;
    }
    if (code < 20000) {
        return 401;
    }
    return code < 30000 ? 400 : 403;
}

static void refuse(sink_call_t *call, const tokens_t *tokens, const fault_t *fault)
{
    int64_t code = 0;

    if (!str_to_i64(fault->reason, &code)) {
        code = 1;
    }
    call->status = fault_status(fault, status_for(code));
    emit_open(&call->reply, nullptr, '{');
    emit_int(&call->reply, "code", code);
    emit_str(&call->reply, "msg", fault->message);
    emit_close(&call->reply, '}');
    record_refusals(call, tokens->at, tokens->count, fault->reason);
}

static void refuse_for(sink_call_t *call, const char *code, const char *message)
{
    refuse(call, &(tokens_t){}, &(fault_t){.reason = str_from(code), .message = str_from(message)});
}

static bool is_signed(const sink_call_t *call, json_object *request)
{
    const str_t time = vendor_word(request, "timestamp");
    const digest_t digest = crypto_sha256(
        str_printf(&call->task->arena, SINK_APP_KEY "%.*s%s", STR_ARG(time), identity.secret));
    buf_t expected = {.arena = &call->task->arena};
    int64_t milliseconds = 0;

    encode_hex(&expected, STR_OF(digest));
    return str_is(vendor_word(request, "appkey"), SINK_APP_KEY) &&
           str_equal(vendor_word(request, "sign"), buf_str(&expected)) &&
           str_to_i64(time, &milliseconds) && milliseconds > (call->now - HOUR) / MILLISECOND &&
           milliseconds < (call->now + HOUR) / MILLISECOND;
}

static void sign_in(sink_call_t *call)
{
    const fault_t *fault = faults_strike(call, STR(""));

    if (faults_play(call, &fault, nullptr, 0)) {
        return;
    }
    if (fault != nullptr) {
        refuse(call, &(tokens_t){}, fault);
    } else if (!is_signed(call, call_json(call))) {
        refuse_for(call, "20001", "sign is invalid");
    } else {
        buf_printf(&call->reply,
                   "{\"code\":0,\"msg\":\"success\",\"data\":{\"expire_time\":\"%" PRId64
                   "\",\"token\":\"%s\"}}",
                   (call->now + conditions.token_lifetime) / MILLISECOND, identity_grant(call).ptr);
    }
}

static bool is_valid_notification(json_object *notification)
{
    return notification == nullptr ||
           (check_text(json_member(notification, "title"), 50) &&
            check_text(json_member(notification, "body"), 256) &&
            check_text(json_member(notification, "click_type"), 32) &&
            check_range(json_member(notification, "notify_id"), 0, INT32_MAX) &&
            vendor_word(notification, "payload").len <= 3072);
}

static bool is_valid_push(json_object *push)
{
    json_object *message = json_member(push, "push_message");
    json_object *channels = json_member(push, "push_channel");
    json_object *makers = json_member(json_member(channels, "android"), "ups");
    const size_t id_length = vendor_word(push, "request_id").len;

    return check_members(push,
                         "request_id group_name audience settings push_message push_channel") &&
           id_length >= 10 && id_length <= 32 &&
           vendor_length(json_member(json_member(push, "audience"), "cid")) == 1 &&
           check_range(json_member(json_member(push, "settings"), "ttl"), -1,
                       3 * DAY / MILLISECOND) &&
           check_members(message, "notification transmission revoke duration") &&
           (json_member(message, "notification") != nullptr) !=
               (json_member(message, "transmission") != nullptr) &&
           vendor_word(message, "transmission").len <= 3072 &&
           is_valid_notification(json_member(message, "notification")) &&
           check_optional_members(channels, "ios android harmony") &&
           is_valid_notification(json_member(makers, "notification"));
}

static void accept_pushes(sink_call_t *call, const tokens_t *tokens, json_object **pushes)
{
    buf_t *out = &call->reply;

    buf_add(out, STR("{\"code\":0,\"msg\":\"success\",\"data\":{"));
    for (size_t i = 0; i < tokens->count; i++) {
        const str_t id = vendor_word(pushes[i], "request_id");

        if (tokens->singled_out[i]) {
            record_refusals(call, &tokens->at[i], 1, STR(DORMANT));
        } else if (!record_is_repeat(id)) {
            record_push(call, tokens->at[i], id, (content_t){.head = json_compact(pushes[i])});
        }
        emit_data_key(out,
                      str_printf(&call->task->arena, "RASS_%" PRIu64 "_%zu", tally.requests, i));
        emit_open(out, nullptr, '{');
        emit_data_key(out, tokens->at[i]);
        emit_text(out, nullptr, tokens->singled_out[i] ? DORMANT : "successed_offline");
        emit_close(out, '}');
    }
    buf_add(out, STR("}}"));
}

static void push(sink_call_t *call)
{
    json_object *request = call_json(call);
    json_object *list = json_member(request, "msg_list");
    const tokens_t tokens = tokens_new(call, vendor_length(list));
    json_object **pushes = ARENA_NEW(&call->task->arena, json_object *, tokens.count);
    const fault_t *fault = nullptr;
    bool valid = tokens.count >= 1 && tokens.count <= 200;

    for (size_t i = 0; valid && i < tokens.count; i++) {
        pushes[i] = json_object_array_get_idx(list, i);
        valid = is_valid_push(pushes[i]);
        if (valid) {
            json_object *cids = json_member(json_member(pushes[i], "audience"), "cid");

            tokens.at[i] = json_str(json_object_array_get_idx(cids, 0));
        }
    }

    if (!valid) {
        refuse_for(call, request != nullptr ? "20001" : "1", "a parameter is invalid");
    } else if (tokens_meet_faults(call, &tokens, DORMANT, &fault)) {
        return;
    } else if (fault != nullptr) {
        refuse(call, &tokens, fault);
    } else {
        accept_pushes(call, &tokens, pushes);
    }
}

void getui_answer(sink_call_t *call, str_t rest)
{
    if (!str_is(str_cut(&rest, '/'), SINK_APP_ID)) {
        refuse_for(call, "20001", "appid is invalid");
    } else if (str_is(rest, "auth")) {
        sign_in(call);
    } else if (!identity_honours(call, call->headers[SINK_TOKEN])) {
        refuse_for(call, "10001", "token is invalid");
    } else if (str_is(rest, "push/single/batch/cid")) {
        push(call);
    } else {
        refuse_for(call, "404", "no such call");
    }
}
