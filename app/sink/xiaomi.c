/* Xiaomi's side of Mi Push. Its failures come with HTTP 200. */
#include <inttypes.h>

#include "sink/check.h"

#define BAD_IDS "bad_regids"

static void refuse(sink_call_t *call, const tokens_t *tokens, const fault_t *fault)
{
    int64_t code = 0;

    call->status = fault_status(fault, 200);
    emit_open(&call->reply, nullptr, '{');
    emit_text(&call->reply, "result", "error");
    emit_int(&call->reply, "code", str_to_i64(fault->reason, &code) ? code : -1);
    emit_str(&call->reply, "reason", fault->message);
    emit_close(&call->reply, '}');
    record_refusals(call, tokens->at, tokens->count, fault->reason);
}

static tokens_t split_ids(const sink_call_t *call, str_t list)
{
    size_t count = list.len > 0;

    for (size_t i = 0; i < list.len; i++) {
        count += list.ptr[i] == ',';
    }

    const tokens_t tokens = tokens_new(call, count);

    for (size_t i = 0; i < count; i++) {
        tokens.at[i] = str_cut(&list, ',');
    }
    return tokens;
}

static bool is_number_up_to(json_object *form, const char *name, uint64_t max)
{
    uint64_t number = 0;

    return json_member(form, name) == nullptr ||
           (str_to_u64(vendor_word(form, name), &number) && number <= max);
}

static const char *check_request(const sink_call_t *call, json_object *form, size_t count)
{
    str_t credential = call->headers[SINK_AUTHORIZATION];

    if (!str_take_prefix(&credential, "key=") || !str_is(credential, identity.secret)) {
        return "21301";
    }
    if (!str_is(vendor_word(form, "restricted_package_name"), SINK_APP)) {
        return form != nullptr ? "22022" : "10017";
    }
    if (count == 0 || count > 1000 || !check_text(json_member(form, "title"), 49) ||
        !check_text(json_member(form, "description"), 127) ||
        !is_number_up_to(form, "time_to_live", 14 * DAY / MILLISECOND) ||
        !is_number_up_to(form, "notify_id", INT32_MAX) ||
        !is_number_up_to(form, "pass_through", 0) ||
        json_member(form, "extra.notify_effect") == nullptr ||
        vendor_word(form, "extra.jobkey").len > 20) {
        return "10017";
    }
    if (vendor_word(form, "extra.callback").len > 128) {
        return "65037";
    }
    return vendor_word(form, "payload").len > 4096 ? "65009" : nullptr;
}

static void accept_push(sink_call_t *call, const tokens_t *tokens, json_object *form)
{
    buf_t bad = {.arena = &call->task->arena};

    for (size_t i = 0; i < tokens->count; i++) {
        if (tokens->singled_out[i]) {
            buf_printf(&bad, "%s%.*s", bad.len > 0 ? "," : "", STR_ARG(tokens->at[i]));
        }
    }
    json_object_object_del(form, "registration_id");
    tokens_record(call, tokens, vendor_word(form, "extra.jobkey"), form, BAD_IDS);

    buf_printf(&call->reply, "{\"result\":\"ok\",\"code\":0,\"data\":{\"id\":\"scm%" PRIu64 "\"",
               tally.requests);
    emit_nonempty(&call->reply, BAD_IDS, buf_str(&bad));
    buf_add(&call->reply, STR("}}"));
}

void xiaomi_answer(sink_call_t *call, str_t rest)
{
    json_object *form = str_is(rest, "regid") ? call_form(call) : nullptr;
    const tokens_t tokens =
        split_ids(call, str_copy(&call->task->arena, vendor_word(form, "registration_id")));
    const char *code = check_request(call, form, tokens.count);
    const fault_t *fault = nullptr;

    if (code != nullptr) {
        refuse(call, &tokens, &(fault_t){.reason = str_from(code), .message = STR("refused")});
    } else if (tokens_meet_faults(call, &tokens, BAD_IDS, &fault)) {
        return;
    } else if (fault != nullptr) {
        refuse(call, &tokens, fault);
    } else {
        accept_push(call, &tokens, form);
    }
}
