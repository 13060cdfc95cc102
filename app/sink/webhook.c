/* A receiver for the webhook provider. */
#include "http/signature.h"
#include "sink/check.h"

static bool is_signed(const sink_call_t *call)
{
    const str_t time = call->headers[SINK_WEBHOOK_TIMESTAMP];
    const str_t expected = webhook_signature(&call->task->arena, identity.secret,
                                             call->headers[SINK_WEBHOOK_ID], time, call->body);
    int64_t seconds = 0;

    return str_equal(call->headers[SINK_WEBHOOK_SIGNATURE], expected) &&
           str_to_i64(time, &seconds) && seconds > (call->now - 5 * MINUTE) / SECOND &&
           seconds < (call->now + 5 * MINUTE) / SECOND;
}

static void refuse(sink_call_t *call, uint16_t status, str_t reason)
{
    call->status = status;
    call->reply.len = 0;
    emit_open(&call->reply, nullptr, '{');
    emit_str(&call->reply, "reason", reason);
    emit_close(&call->reply, '}');
    record_refusals(call, nullptr, 0, reason);
}

static void add_result(sink_call_t *call, str_t token, const fault_t *fault)
{
    emit_open(&call->reply, nullptr, '{');
    emit_str(&call->reply, "token", token);
    emit_str(&call->reply, "status", fault->reason);
    emit_nonempty(&call->reply, "reason", fault->message);
    emit_close(&call->reply, '}');
    record_refusals(call, &token, 1, fault->reason);
}

/* A fault with a status, a body or an action is for the whole request; any other for its token. */
static bool is_for_request(const fault_t *fault)
{
    return fault->status != 0 || fault->body.ptr != nullptr || fault->action != FAULT_REFUSE;
}

static void deliver(sink_call_t *call, json_object *request, json_object *recipients)
{
    const tokens_t tokens = tokens_new(call, vendor_length(recipients));
    const fault_t **own = ARENA_NEW(&call->task->arena, const fault_t *, tokens.count);
    const str_t content = json_compact(without_member(call, request, "recipients"));
    const fault_t *whole = nullptr;

    call->recipients = tokens.count;
    for (size_t i = 0; i < tokens.count; i++) {
        tokens.at[i] = vendor_word(json_object_array_get_idx(recipients, i), "token");
        own[i] = whole == nullptr ? faults_strike(call, tokens.at[i]) : nullptr;
        if (own[i] != nullptr && is_for_request(own[i])) {
            whole = own[i];
            own[i] = nullptr;
        }
    }
    if (faults_play(call, &whole, tokens.at, tokens.count)) {
        return;
    }
    if (whole != nullptr) {
        refuse(call, whole->status, whole->reason);
        return;
    }

    buf_add(&call->reply, STR("{\"results\":["));
    for (size_t i = 0; i < tokens.count; i++) {
        if (own[i] != nullptr) {
            add_result(call, tokens.at[i], own[i]);
        } else {
            record_push(call, tokens.at[i],
                        vendor_word(json_object_array_get_idx(recipients, i), "id"),
                        (content_t){.head = content});
        }
    }
    buf_add(&call->reply, STR("]}"));
}

void webhook_answer(sink_call_t *call, str_t)
{
    json_object *request = call_json(call);
    json_object *recipients = json_member(request, "recipients");

    if (!is_signed(call)) {
        refuse(call, 401, STR("the signature is wrong or old"));
    } else if (vendor_length(recipients) == 0 || json_member(request, "message") == nullptr) {
        refuse(call, 400, STR("message and recipients are required"));
    } else {
        deliver(call, request, recipients);
    }
}
