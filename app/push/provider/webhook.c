/* Any other channel: signed batches of recipients, posted to a service of the team's own. */
#include <inttypes.h>

#include "http/signature.h"
#include "push/provider/vendor.h"

static const code_rule_t rules[] = {
    {"accepted", VERDICT_ACCEPTED, nullptr},
    {"dead", VERDICT_DEAD, nullptr},
    {"retry", VERDICT_RETRY, nullptr},
    {},
};

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t message = {.arena = &draft->task->arena};
    buf_t head = {.arena = &draft->task->arena};

    emit_open(&message, nullptr, '{');
    emit_nonempty(&message, "title", draft->title);
    emit_nonempty(&message, "body", draft->body);
    emit_nonempty(&message, "image", draft->image);
    emit_nonempty(&message, "sound", draft->sound);
    emit_nonempty(&message, "collapse_key", draft->collapse_key);
    if (draft->badge != nullptr) {
        emit_int(&message, "badge", draft->badge->number);
    }
    emit_bool(&message, "silent", draft->silent);
    emit_raw(&message, "data", draft->data);
    emit_close(&message, '}');

    emit_open(&head, nullptr, '{');
    emit_text(&head, "provider", draft->provider->name);
    emit_id(&head, "push_id", rendered->job);
    emit_time(&head, "expires_at", rendered->expires_at);
    emit_raw(&head, "message", draft_patch(draft, &message, draft->patch));
    emit_open(&head, "recipients", '[');
    rendered->head = str_copy(draft->keep, buf_str(&head));
    return true;
}

static void ask(const exchange_t *exchange, client_request_t *request)
{
    const provider_t *provider = exchange->account->provider;
    arena_t *arena = &exchange->task->arena;
    buf_t body = {.arena = arena};

    buf_add(&body, exchange->message->head);
    for (size_t i = 0; i < exchange->count; i++) {
        char id[REQUEST_ID_SIZE];

        vendor_request_id(id, exchange->message->job, exchange->recipients[i].device);
        emit_raw(&body, nullptr, STR("{\"id\":\""));
        buf_add(&body, STR_OF(id));
        buf_add(&body, STR("\",\"token\":\""));
        buf_add(&body, exchange->recipients[i].token);
        buf_add(&body, STR("\"}"));
    }
    buf_add(&body, STR("]}"));

    request->url = provider->url;
    request->body = buf_str(&body);
    webhook_sign(arena, request, provider->secret,
                 str_printf(arena, "batch_%016" PRIx64, exchange_fingerprint(exchange)));
}

static step_t read_reply(const exchange_t *exchange, const client_reply_t *reply)
{
    task_t *task = exchange->task;
    json_object *tree = vendor_parse(task, reply->body);
    json_object *results = json_member(tree, "results");

    if (reply->status / 100 != 2) {
        return exchange_settle(exchange, vendor_judge(task, nullptr, reply->status, STR(""),
                                                      vendor_word(tree, "reason")));
    }
    for (size_t i = 0; i < vendor_length(results); i++) {
        json_object *result = json_object_array_get_idx(results, i);
        const verdict_t verdict = vendor_judge(task, rules, 400, vendor_word(result, "status"),
                                               vendor_word(result, "reason"));

        if (verdict.kind != VERDICT_ACCEPTED) {
            exchange_settle_token(exchange, vendor_word(result, "token"), verdict);
        }
    }
    return STEP_DONE;
}

const vendor_t webhook_vendor = {
    .render = render,
    .max_size = 64 * KIB,
    .batch_size = 500,
    .ask = ask,
    .read_reply = read_reply,
};
