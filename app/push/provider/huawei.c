/* Huawei's Push Kit, v1: up to 1,000 tokens a call, under OAuth client credentials. */
#include <inttypes.h>

#include "base/encode.h"
#include "push/provider/vendor.h"

constexpr int MAX_TEXT = 4096; /* only the whole message has a limit */
constexpr int CLICK_OPENS_APP = 3;

static const code_rule_t rules[] = {
    {"80300007", VERDICT_MAYBE_DEAD, nullptr},
    {"81000001 80100017", VERDICT_RETRY, nullptr},
    {"80200001 80200003 80200005", VERDICT_CONFIG, "the access token is another app's"},
    {"80600003", VERDICT_CONFIG, "app_id and secret must be those of one app"},
    {"80300002 80300011", VERDICT_CONFIG,
     "the app may not send this: see Push Kit and category in Huawei's console"},
    {"80300013", VERDICT_CONFIG, "the callback address in Huawei's console is wrong"},
    {},
};

static void emit_notification(buf_t *out, const draft_t *draft)
{
    emit_open(out, "notification", '{');
    emit_str(out, "title", draft_title(draft, MAX_TEXT));
    emit_str(out, "body", draft_body(draft, MAX_TEXT));
    emit_nonempty(out, "image", draft->image);
    emit_nonempty(out, "tag", draft->collapse_id);
    emit_nonempty(out, "channel_id", str_from(draft->provider->channel));
    if (draft->sound.len > 0 && !str_is(draft->sound, "default")) {
        emit_str(out, "sound", str_printf(&draft->task->arena, "/raw/%.*s", STR_ARG(draft->sound)));
        emit_bool(out, "default_sound", false);
    }
    emit_open(out, "click_action", '{');
    emit_int(out, "type", CLICK_OPENS_APP);
    emit_close(out, '}');
    emit_close(out, '}');
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t message = {.arena = &draft->task->arena};

    rendered->has_target = draft_has_target(draft);
    emit_open(&message, nullptr, '{');
    if (draft_has_data(draft) || !draft_has_text(draft)) {
        emit_str(&message, "data", draft->data);
    }
    emit_open(&message, "android", '{');
    emit_str(&message, "ttl", str_printf(&draft->task->arena, "%" PRId64 "s", draft->ttl));
    emit_id(&message, "bi_tag", draft->envelope->job);
    emit_nonempty(&message, "category", str_from(draft->provider->category));
    if (draft_has_text(draft)) {
        emit_notification(&message, draft);
    }
    emit_close(&message, '}');
    emit_close(&message, '}');

    const str_t patched = draft_patch(draft, &message, draft->patch);

    if (rendered->has_target) {
        rendered->head = str_printf(draft->keep, "{\"message\":%.*s}", STR_ARG(patched));
        return true;
    }
    rendered->head = draft_splice(draft, "{\"message\":", patched, "\"token\":");
    rendered->tail = STR("}}");
    return draft_reserve(draft, (const char *const[]){"token", "topic", "condition", nullptr});
}

static void ask_grant(task_t *task, const account_t *account, client_request_t *request)
{
    const provider_t *provider = account->provider;
    buf_t form = {.arena = &task->arena};

    buf_add(&form, STR("grant_type=client_credentials&client_id="));
    encode_percent(&form, str_from(provider->app_id));
    buf_add(&form, STR("&client_secret="));
    encode_percent(&form, str_from(provider->secret));
    request->url = provider->token_url != nullptr
                       ? provider->token_url
                       : "https://oauth-login.cloud.huawei.com/oauth2/v3/token";
    request->body = buf_str(&form);
}

static verdict_t read_grant(task_t *task, const client_reply_t *reply, grant_t *grant)
{
    return vendor_read_oauth(task, reply, grant, "app_id and secret must be those of one app");
}

static void ask(const exchange_t *exchange, client_request_t *request)
{
    const account_t *account = exchange->account;
    arena_t *arena = &exchange->task->arena;

    request->url =
        str_printf(arena, "%s/v1/%s/messages:send", account->url, account->provider->app_id).ptr;
    request->headers[0] = "Content-Type: application/json;charset=utf-8";
    request->headers[1] = str_printf(arena, "Authorization: %s", exchange->credential).ptr;
    request->body = exchange_json_body(exchange);
}

/* The message is JSON in a string. The tokens that it does not name were sent. */
static void read_partial_success(const exchange_t *exchange, str_t message)
{
    json_object *result = vendor_parse(exchange->task, message);
    json_object *tokens = json_member(result, "illegal_tokens");
    const bool some_went = json_object_get_int(json_member(result, "success")) > 0;
    const verdict_t verdict = {.kind = some_went ? VERDICT_DEAD : VERDICT_MAYBE_DEAD,
                               .reason = STR("80100000: illegal_tokens")};

    for (size_t i = 0; i < vendor_length(tokens); i++) {
        exchange_settle_token(exchange, json_str(json_object_array_get_idx(tokens, i)), verdict);
    }
}

static step_t read_reply(const exchange_t *exchange, const client_reply_t *reply)
{
    static const char *const stale[] = {"80200001", "80200003", "80200005", nullptr};
    json_object *tree = vendor_parse(exchange->task, reply->body);
    const str_t code = vendor_word(tree, "code");
    const str_t words = vendor_word(tree, "msg");

    if (str_is(code, "80000000")) {
        return STEP_DONE;
    }
    if (str_is(code, "80100000")) {
        read_partial_success(exchange, words);
        return STEP_DONE;
    }
    exchange_settle(exchange, vendor_judge(exchange->task, rules, reply->status, code, words));
    return reply->status == 401 || str_index(code, stale) >= 0 ? STEP_RENEW : STEP_DONE;
}

static bool signature_fits(arena_t *arena, str_t key, str_t content, str_t signature)
{
    const digest_t digest = crypto_hmac(key, content);
    buf_t expected = {.arena = arena};

    encode_base64(&expected, STR_OF(digest));
    return crypto_equal(buf_str(&expected), signature);
}

/* The signature does not cover the body, so it must be fresh and serve only once. */
static bool authenticate(task_t *task, const provider_t *provider, callback_t *callback)
{
    static const char *const names[] = {"timestamp", "nonce", "value", nullptr};
    const str_t key = str_from(provider->callback_secret);
    buf_t decoded_key = {.arena = &task->arena};
    str_t parts[3] = {};
    int64_t milliseconds = 0;

    for (str_t rest = callback->signature; rest.len > 0;) {
        str_t part = str_trim(str_cut(&rest, ';'));
        const int place = str_index(str_cut(&part, '='), names);

        if (place >= 0) {
            parts[place] = part;
        }
    }

    const int64_t now = clock_now() / MILLISECOND;
    const int64_t tolerance = CALLBACK_FRESHNESS / MILLISECOND;

    if (key.len == 0 || parts[1].len == 0 || !str_to_i64(parts[0], &milliseconds) ||
        milliseconds < now - tolerance || milliseconds > now + tolerance) {
        return false;
    }

    const str_t content = str_printf(&task->arena, "%.*s%.*s%s", STR_ARG(parts[0]),
                                     STR_ARG(parts[1]), provider->callback_user);

    /* The console gives newer keys in base64, and older ones as they are. */
    callback->nonce = content;
    return signature_fits(&task->arena, key, content, parts[2]) ||
           (decode_base64(&decoded_key, key) &&
            signature_fits(&task->arena, buf_str(&decoded_key), content, parts[2]));
}

static bool read_status(task_t *task, callback_t *callback, json_object *status)
{
    json_object *nested = json_member(status, "deliveryStatus");
    const str_t code =
        nested != nullptr ? vendor_word(nested, "result") : vendor_word(status, "status");
    callback_receipt_t receipt = {.token = vendor_word(status, "token"),
                                  .dead = str_is(code, "2") || str_is(code, "5")};

    if (!str_to_u64(vendor_word(status, "biTag"), &receipt.job)) {
        receipt.job = 0;
    }
    return (!receipt.dead && !str_is(code, "0")) ||
           callback_add(task, callback, receipt,
                        vendor_word(nested != nullptr ? nested : status, "timestamp"));
}

static bool read_callback(task_t *task, const provider_t *provider, callback_t *callback)
{
    json_object *tree = nullptr;

    if (!authenticate(task, provider, callback)) {
        return callback_refuse(task);
    }

    bool ok = json_parse(task, callback->body, &tree);
    json_object *statuses = ok ? json_member(tree, "statuses") : nullptr;

    for (size_t i = 0; ok && i < vendor_length(statuses); i++) {
        ok = read_status(task, callback, json_object_array_get_idx(statuses, i));
    }
    return ok;
}

const vendor_t huawei_vendor = {
    .render = render,
    .max_size = 4096,
    .max_ttl = 15 * DAY,
    .ask_grant = ask_grant,
    .read_grant = read_grant,
    .batch_size = 1000,
    .ask = ask,
    .read_reply = read_reply,
    .read_callback = read_callback,
};
