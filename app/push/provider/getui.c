/*
 * Getui, REST v2. It takes the batch of single pushes rather than the larger list call, because
 * only there does each recipient have a request id, which makes a repeat harmless.
 */
#include <inttypes.h>
#include <openssl/evp.h>

#include "base/encode.h"
#include "push/provider/vendor.h"

#define CONTENT_TYPE "Content-Type: application/json;charset=utf-8"

constexpr int MAX_TITLE = 50;
constexpr int MAX_BODY = 256;
constexpr int MD5_SIZE = 16;

static const code_rule_t rules[] = {
    {"2 10003 10005 30015 30019 30008 30009", VERDICT_RETRY, nullptr},
    {"10001", VERDICT_CONFIG, "Getui refuses its own token: check app_id"},
    {"301", VERDICT_CONFIG, "url is not the host of this app's data centre"},
    {"10002 10004", VERDICT_CONFIG, "Getui has barred the app or this address: see its console"},
    {},
};

static void emit_notification(buf_t *out, const draft_t *draft, const char *click_type)
{
    emit_open(out, "notification", '{');
    emit_str(out, "title", draft_title(draft, MAX_TITLE));
    emit_str(out, "body", draft_body(draft, MAX_BODY));
    emit_int(out, "notify_id", draft_collapse_number(draft));
    emit_text(out, "click_type", click_type);
}

/* For a phone that is connected to Getui itself. */
static void emit_online(buf_t *out, const draft_t *draft)
{
    emit_open(out, "push_message", '{');
    if (draft_has_text(draft)) {
        emit_notification(out, draft, "payload");
        emit_str(out, "payload", draft->data);
        emit_nonempty(out, "big_image", draft->image);
        emit_nonempty(out, "channel_id", str_from(draft->provider->channel));
        emit_nonempty(out, "ring_name", str_is(draft->sound, "default") ? STR("") : draft->sound);
        emit_close(out, '}');
    } else {
        emit_str(out, "transmission", draft->data);
    }
    emit_close(out, '}');
}

static void emit_option(buf_t *out, const char *maker, const char *path, const char *value)
{
    if (value != nullptr) {
        emit_open(out, maker, '{');
        emit_text(out, path, value);
        emit_close(out, '}');
    }
}

/* For a phone that is reached through its maker's channel. */
static void emit_android(buf_t *out, const draft_t *draft)
{
    const provider_t *provider = draft->provider;

    emit_open(out, "android", '{');
    emit_open(out, "ups", '{');
    emit_notification(out, draft, "startapp");
    emit_close(out, '}');

    const size_t start = out->len;

    emit_open(out, "options", '{');
    emit_option(out, "HW", "/message/android/category", provider->category);
    emit_option(out, "VV", "/category", provider->category);
    emit_option(out, "XM", "/extra.channel_id", provider->channel);
    emit_option(out, "OP", "/channel_id", provider->channel);
    emit_close_or_drop(out, start);
    emit_close(out, '}');
    emit_close(out, '}');
}

static void emit_apple(buf_t *out, const draft_t *draft)
{
    emit_open(out, "ios", '{');
    emit_text(out, "type", "notify");
    emit_str(out, "payload", draft->data);
    emit_nonempty(out, "apns-collapse-id", draft->collapse_id);
    if (draft->badge != nullptr) {
        emit_str(out, "auto_badge",
                 str_printf(&draft->task->arena, "%" PRId64, draft->badge->number));
    }
    emit_open(out, "aps", '{');
    draft_emit_alert(draft, out);
    emit_nonempty(out, "sound", draft->sound);
    emit_int(out, "content-available", draft->silent);
    emit_close(out, '}');
    emit_close(out, '}');
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t push = {.arena = &draft->task->arena};

    emit_open(&push, nullptr, '{');
    emit_open(&push, "settings", '{');
    emit_int(&push, "ttl", draft->ttl * 1000);
    if (draft->provider->custom_callback) {
        emit_id(&push, "custom_callback", draft->envelope->job);
    }
    emit_close(&push, '}');
    emit_online(&push, draft);
    emit_open(&push, "push_channel", '{');
    emit_apple(&push, draft);
    if (draft_has_text(draft)) {
        emit_android(&push, draft);
    }
    emit_close(&push, '}');
    emit_close(&push, '}');

    rendered->head =
        draft_splice(draft, "", draft_patch(draft, &push, draft->patch), "\"request_id\":\"");
    return draft_reserve(draft, (const char *const[]){"request_id", "audience", nullptr});
}

static size_t measure(json_object *push)
{
    json_object *message = json_member(push, "push_message");

    return vendor_word(json_member(message, "notification"), "payload").len +
           vendor_word(message, "transmission").len;
}

static const char *url_for(arena_t *arena, const account_t *account, const char *call)
{
    return str_printf(arena, "%s/v2/%s/%s", account->url, account->provider->app_id, call).ptr;
}

static void ask_grant(task_t *task, const account_t *account, client_request_t *request)
{
    const provider_t *provider = account->provider;
    const str_t time = str_printf(&task->arena, "%" PRId64, clock_now() / MILLISECOND);
    const digest_t digest = crypto_sha256(
        str_printf(&task->arena, "%s%s%s", provider->app_key, time.ptr, provider->secret));
    buf_t sign = {.arena = &task->arena};
    buf_t body = {.arena = &task->arena};

    encode_hex(&sign, STR_OF(digest));
    emit_open(&body, nullptr, '{');
    emit_str(&body, "sign", buf_str(&sign));
    emit_str(&body, "timestamp", time);
    emit_text(&body, "appkey", provider->app_key);
    emit_close(&body, '}');

    request->url = url_for(&task->arena, account, "auth");
    request->headers[0] = CONTENT_TYPE;
    request->body = buf_str(&body);
}

static verdict_t judge(task_t *task, const client_reply_t *reply, json_object *tree)
{
    return vendor_judge(task, rules, reply->status, vendor_word(tree, "code"),
                        vendor_word(tree, "msg"));
}

static verdict_t read_grant(task_t *task, const client_reply_t *reply, grant_t *grant)
{
    json_object *tree = vendor_parse(task, reply->body);
    json_object *data = json_member(tree, "data");
    uint64_t expiry = 0;

    if (str_is(vendor_word(tree, "code"), "0") &&
        str_to_u64(vendor_word(data, "expire_time"), &expiry)) {
        const usec_t now = clock_now();

        buf_add(&grant->text, vendor_word(data, "token"));
        grant->lifetime = (usec_t)MIN(expiry, (uint64_t)(now + DAY) / 1000) * MILLISECOND - now;
        return (verdict_t){.kind = VERDICT_ACCEPTED};
    }

    verdict_t verdict = judge(task, reply, tree);

    if (verdict.kind == VERDICT_PAYLOAD) {
        verdict.kind = VERDICT_CONFIG;
        verdict.advice = "check app_id, app_key, secret and this host's clock";
    }
    return verdict;
}

static void ask(const exchange_t *exchange, client_request_t *request)
{
    arena_t *arena = &exchange->task->arena;
    buf_t body = {.arena = arena};

    buf_add(&body, STR("{\"is_async\":false,\"msg_list\":["));
    for (size_t i = 0; i < exchange->count; i++) {
        char id[REQUEST_ID_SIZE];

        vendor_request_id(id, exchange->message->job, exchange->recipients[i].device);
        emit_raw(&body, nullptr, exchange->message->head);
        buf_add(&body, STR_OF(id));
        buf_add(&body, STR("\",\"audience\":{\"cid\":[\""));
        buf_add(&body, exchange->recipients[i].token);
        buf_add(&body, STR("\"]}}"));
    }
    buf_add(&body, STR("]}"));

    request->url = url_for(arena, exchange->account, "push/single/batch/cid");
    request->headers[0] = CONTENT_TYPE;
    request->headers[1] = str_printf(arena, "token: %s", exchange->credential).ptr;
    request->body = buf_str(&body);
}

static void read_statuses(const exchange_t *exchange, json_object *by_cid)
{
    if (!json_object_is_type(by_cid, json_type_object)) {
        return;
    }
    json_object_object_foreach(by_cid, cid, value)
    {
        const str_t status = json_str(value);
        verdict_t verdict = {.kind = VERDICT_ACCEPTED};

        if (str_is(status, "successed_ignore")) {
            verdict = (verdict_t){.kind = VERDICT_MAYBE_DEAD, .reason = status};
        } else if (!str_is(status, "successed_online") && !str_is(status, "successed_offline")) {
            verdict = vendor_judge(exchange->task, nullptr, 400, status, STR(""));
        }
        exchange_settle_token(exchange, str_from(cid), verdict);
    }
}

static step_t read_reply(const exchange_t *exchange, const client_reply_t *reply)
{
    json_object *tree = vendor_parse(exchange->task, reply->body);
    json_object *tasks = json_member(tree, "data");
    const str_t code = vendor_word(tree, "code");

    if (str_is(code, "0") && json_object_is_type(tasks, json_type_object)) {
        exchange_settle(exchange, (verdict_t){.kind = VERDICT_PAYLOAD,
                                              .reason = STR("the reply does not name this cid")});
        json_object_object_foreach(tasks, task_id, by_cid)
        {
            (void)task_id;
            read_statuses(exchange, by_cid);
        }
        return STEP_DONE;
    }

    verdict_t verdict = judge(exchange->task, reply, tree);
    const bool bad_cid = str_is(code, "20001") &&
                         str_contains(vendor_word(tree, "msg"), STR("target user is invalid"));

    if (bad_cid) {
        verdict.kind = VERDICT_MAYBE_DEAD;
    }
    if (str_is(code, "30008") || str_is(code, "30009")) {
        verdict.retry_after = vendor_until_beijing_midnight();
    }
    exchange_settle(exchange, verdict);
    if (str_is(code, "10001")) {
        return STEP_RENEW;
    }
    return bad_cid ? STEP_SPLIT : STEP_DONE;
}

static bool is_signed(task_t *task, const provider_t *provider, json_object *report)
{
    const str_t content =
        str_printf(&task->arena, "%s%.*s%.*s%.*s%s", provider->app_id,
                   STR_ARG(vendor_word(report, "cid")), STR_ARG(vendor_word(report, "taskid")),
                   STR_ARG(vendor_word(report, "msgid")), provider->secret);
    uint8_t digest[MD5_SIZE];
    buf_t expected = {.arena = &task->arena};

    if (!EVP_Digest(content.ptr, content.len, digest, nullptr, EVP_md5(), nullptr)) {
        return false;
    }
    encode_hex(&expected, STR_OF(digest));
    return crypto_equal(buf_str(&expected), vendor_word(report, "sign"));
}

static uint64_t job_of(json_object *report)
{
    uint64_t job = 0;

    return str_to_u64(vendor_word(report, "custom_callback"), &job) ||
                   str_to_u64(vendor_word(report, "customCallback"), &job)
               ? job
               : 0;
}

/* Each line is a report with a signature of its own. */
static bool read_callback(task_t *task, const provider_t *provider, callback_t *callback)
{
    str_t lines = str_trim(callback->body);

    do {
        const str_t line = str_trim(str_cut(&lines, '\n'));
        json_object *report = vendor_parse(task, line);
        const str_t code = vendor_word(report, "code");
        const callback_receipt_t receipt = {.token = vendor_word(report, "cid"),
                                            .job = job_of(report),
                                            .dead = str_is(code, "401")};

        if (!is_signed(task, provider, report)) {
            return callback_refuse(task);
        }
        if ((receipt.dead || str_is(code, "200")) &&
            !callback_add(task, callback, receipt, vendor_word(report, "recvtime"))) {
            return false;
        }
        lines = str_trim(lines);
    } while (lines.len > 0);
    return true;
}

const vendor_t getui_vendor = {
    .render = render,
    .measure = measure,
    .max_size = 3072,
    .max_ttl = 3 * DAY,
    .ask_grant = ask_grant,
    .read_grant = read_grant,
    .batch_size = 200,
    .ask = ask,
    .read_reply = read_reply,
    .read_callback = read_callback,
};
