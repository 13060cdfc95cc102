/*
 * JPush, REST v3: up to 1,000 registration ids a call, under Basic authentication.
 *
 * Its de-duplication key, `cid`, must come from JPush. A link keeps a stock of them, and remembers
 * which batch took which, so that a retry of the batch repeats its key.
 */
#include <stdio.h>

#include "base/encode.h"
#include "push/provider/vendor.h"

constexpr usec_t KEY_LIFETIME = 23 * HOUR;

constexpr int KEY_SIZE = 96;
constexpr int STOCK_SIZE = 200;
constexpr int REMEMBERED_BATCHES = 1024;

typedef struct {
    char text[KEY_SIZE];
    usec_t good_until;
    uint64_t batch; /* the fingerprint of the one that took it */
} push_key_t;

typedef struct {
    push_key_t stock[STOCK_SIZE];
    size_t stock_count;
    push_key_t taken[REMEMBERED_BATCHES];
} keys_t;

static const code_rule_t rules[] = {
    {"1000 1030 2002 1012", VERDICT_RETRY, nullptr},
    {"1004 1008", VERDICT_CONFIG, "app_key and secret must be those of one app"},
    {"1001 1020", VERDICT_CONFIG, "check url"},
    {"2003 2004 2005 2006 2007 2008", VERDICT_CONFIG,
     "JPush has restricted the app or this address: see its console"},
    {},
};

static void emit_android(buf_t *out, const draft_t *draft)
{
    emit_open(out, "android", '{');
    emit_str(out, "alert", draft->body.len > 0 ? draft->body : draft->title);
    emit_nonempty(out, "title", draft->body.len > 0 ? draft->title : STR(""));
    emit_nonempty(out, "channel_id", str_from(draft->provider->channel));
    emit_nonempty(out, "category", str_from(draft->provider->category));
    emit_nonempty(out, "sound", str_is(draft->sound, "default") ? STR("") : draft->sound);
    if (draft->image.len > 0) {
        emit_int(out, "style", 3);
        emit_str(out, "big_pic_path", draft->image);
    }
    emit_raw(out, "extras", draft->data);
    emit_close(out, '}');
}

static void emit_apple(buf_t *out, const draft_t *draft)
{
    emit_open(out, "ios", '{');
    if (draft_has_text(draft)) {
        draft_emit_alert(draft, out);
    } else {
        emit_text(out, "alert", "");
    }
    emit_nonempty(out, "sound", draft->sound);
    if (draft->badge != nullptr) {
        emit_int(out, "badge", draft->badge->number);
    }
    if (draft->silent) {
        emit_bool(out, "content-available", true);
    }
    emit_raw(out, "extras", draft->data);
    emit_close(out, '}');
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t push = {.arena = &draft->task->arena};

    emit_open(&push, nullptr, '{');
    emit_text(&push, "platform", "all");
    emit_open(&push, "notification", '{');
    if (draft_has_text(draft)) {
        emit_android(&push, draft);
    }
    emit_apple(&push, draft);
    emit_close(&push, '}');
    if (!draft_has_text(draft)) {
        emit_open(&push, "message", '{');
        emit_str(&push, "msg_content", draft->data);
        emit_close(&push, '}');
    }

    emit_open(&push, "options", '{');
    emit_int(&push, "time_to_live", draft->ttl);
    emit_bool(&push, "apns_production", draft->provider->environment == ENVIRONMENT_PRODUCTION);
    emit_nonempty(&push, "apns_collapse_id", draft->collapse_id);
    emit_int(&push, "classification", draft->provider->category != nullptr);
    emit_close(&push, '}');
    emit_close(&push, '}');

    rendered->head = draft_splice(draft, "", draft_patch(draft, &push, draft->patch),
                                  "\"audience\":{\"registration_id\":");
    return draft_reserve(draft, (const char *const[]){"audience", "cid", nullptr});
}

static size_t measure(json_object *push)
{
    json_object *notification = json_member(push, "notification");
    const size_t android =
        vendor_size_of(notification, "android") + vendor_size_of(push, "message");
    const size_t apple = vendor_size_of(notification, "ios");

    return MAX(android, apple);
}

/* Puts the batch's key into its ticket, unless the stock is empty. */
static void take_key(const exchange_t *exchange)
{
    keys_t *keys = exchange->memory;
    const uint64_t batch = exchange_fingerprint(exchange);
    push_key_t *taken = &keys->taken[batch % REMEMBERED_BATCHES];
    const usec_t now = clock_now();

    while ((taken->batch != batch || taken->good_until <= now) && keys->stock_count > 0) {
        *taken = keys->stock[--keys->stock_count];
        taken->batch = batch;
    }
    if (taken->batch == batch && taken->good_until > now) {
        buf_add_text(exchange->ticket, taken->text);
    }
}

static void ask(const exchange_t *exchange, client_request_t *request)
{
    const provider_t *provider = exchange->account->provider;
    arena_t *arena = &exchange->task->arena;
    buf_t authorization = {.arena = arena};
    buf_t body = {.arena = arena};

    buf_add(&authorization, STR("Authorization: Basic "));
    encode_base64(&authorization, str_printf(arena, "%s:%s", provider->app_key, provider->secret));
    request->headers[0] = buf_text(&authorization);

    if (exchange->ticket->len == 0) {
        take_key(exchange);
    }
    if (exchange->ticket->len == 0) {
        request->url = str_printf(arena, "%s/v3/push/cid?count=%d&type=push",
                                  exchange->account->url, STOCK_SIZE)
                           .ptr;
        return;
    }

    buf_add(&body, exchange_json_body(exchange));
    emit_close(&body, '}');
    emit_str(&body, "cid", buf_str(exchange->ticket));
    emit_close(&body, '}');
    request->url = str_printf(arena, "%s/v3/push", exchange->account->url).ptr;
    request->headers[1] = "Content-Type: application/json";
    request->body = buf_str(&body);
}

static bool restock(const exchange_t *exchange, json_object *list)
{
    keys_t *keys = exchange->memory;

    for (size_t i = 0; i < vendor_length(list) && keys->stock_count < STOCK_SIZE; i++) {
        push_key_t *key = &keys->stock[keys->stock_count++];

        snprintf(key->text, sizeof(key->text), "%.*s",
                 STR_ARG(json_str(json_object_array_get_idx(list, i))));
        key->good_until = clock_now() + KEY_LIFETIME;
    }
    take_key(exchange);
    return exchange->ticket->len > 0;
}

static step_t read_error(const exchange_t *exchange, const client_reply_t *reply,
                         json_object *error)
{
    const str_t code = vendor_word(error, "code");
    const str_t words = vendor_word(error, "message");
    const bool malformed_id = str_is(code, "1003") && str_contains(words, STR("registration_id"));
    verdict_t verdict = vendor_judge(exchange->task, rules, reply->status, code, words);

    /* 1011 says that none of the ids matched: all are dead, or all are another app's. */
    if (malformed_id || str_is(code, "1011")) {
        verdict.kind = VERDICT_MAYBE_DEAD;
    }
    if (str_is(code, "2002")) {
        verdict.retry_after = client_retry_after(client_header(reply, "X-Rate-Limit-Reset"));
    }
    exchange_settle(exchange, verdict);
    return malformed_id ? STEP_SPLIT : STEP_DONE;
}

static step_t read_reply(const exchange_t *exchange, const client_reply_t *reply)
{
    json_object *tree = vendor_parse(exchange->task, reply->body);

    if (reply->status == 200 && exchange->ticket->len == 0 &&
        restock(exchange, json_member(tree, "cidlist"))) {
        return STEP_AGAIN;
    }
    if (reply->status == 200 && exchange->ticket->len > 0 &&
        json_member(tree, "msg_id") != nullptr) {
        return STEP_DONE;
    }
    return read_error(exchange, reply, json_member(tree, "error"));
}

const vendor_t jpush_vendor = {
    .render = render,
    .measure = measure,
    .max_size = 3584,
    .max_ttl = 3 * DAY,
    .batch_size = 1000,
    .memory_size = sizeof(keys_t),
    .ask = ask,
    .read_reply = read_reply,
};
