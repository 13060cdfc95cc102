#include "monitor/webhook.h"

#include <inttypes.h>

#include "base/emit.h"
#include "base/encode.h"
#include "base/log.h"
#include "base/text.h"
#include "http/client.h"
#include "http/json.h"

constexpr int MAX_LINE = 190;

typedef struct {
    arena_t *arena;
    const webhook_t *webhook;
    str_t text;
    buf_t body; /* an open object */
    client_request_t request;
} message_t;

void notice_emit(arena_t *arena, buf_t *out, const notice_t *notice)
{
    emit_text(out, "name", notice->name);
    emit_str_or_null(out, "subject", str_from(notice->subject));
    emit_text(out, "severity", severity_names[notice->severity]);
    emit_str(out, "message", notice_message(arena, notice));
    emit_time(out, "since", notice->since);
}

static str_t notice_line(arena_t *arena, const notice_t *notice)
{
    const str_t message = notice_message(arena, notice);

    if (notice->ended_at == 0) {
        return str_printf(arena, "FIRING %s (%s): %.*s", notice->name,
                          severity_names[notice->severity], STR_ARG(message));
    }
    return str_printf(arena, "RESOLVED %s after %" PRId64 " s; it was: %.*s", notice->name,
                      (notice->ended_at - notice->since) / SECOND, STR_ARG(message));
}

/* It always starts with "Belfry", which can serve as a chat robot's keyword. */
static str_t text_of(arena_t *arena, const notice_t *notices, size_t count)
{
    buf_t text = {.arena = arena};

    buf_printf(&text, "Belfry on %s", log_settings.host);
    for (size_t i = 0; i < count; i++) {
        buf_add_char(&text, '\n');
        buf_add(&text, text_truncate(notice_line(arena, &notices[i]), MAX_LINE));
    }
    return buf_str(&text);
}

static void write_json(message_t *message, const notice_t *notices, size_t count)
{
    buf_t *out = &message->body;

    emit_text(out, "host", log_settings.host);
    emit_time(out, "time", clock_now());
    emit_str(out, "text", message->text);
    emit_open(out, "alerts", '[');
    for (const notice_t *notice = notices; notice < notices + count; notice++) {
        emit_open(out, nullptr, '{');
        emit_text(out, "state", notice->ended_at == 0 ? "firing" : "resolved");
        notice_emit(message->arena, out, notice);
        emit_time(out, "ended_at", notice->ended_at);
        emit_key(out, "value");
        buf_printf(out, "%.10g", notice->value);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

/* Slack reads these three characters as markup. */
static void write_slack(message_t *message)
{
    buf_t text = {.arena = message->arena};

    for (size_t i = 0; i < message->text.len; i++) {
        const char *at = &message->text.ptr[i];

        buf_add(&text, *at == '&'   ? STR("&amp;")
                       : *at == '<' ? STR("&lt;")
                       : *at == '>' ? STR("&gt;")
                                    : (str_t){at, 1});
    }
    emit_str(&message->body, "text", buf_str(&text));
}

/* DingTalk and WeCom take the same. */
static void write_robot_text(message_t *message)
{
    emit_text(&message->body, "msgtype", "text");
    emit_open(&message->body, "text", '{');
    emit_str(&message->body, "content", message->text);
    emit_close(&message->body, '}');
}

static void write_feishu(message_t *message)
{
    emit_text(&message->body, "msg_type", "text");
    emit_open(&message->body, "content", '{');
    emit_str(&message->body, "text", message->text);
    emit_close(&message->body, '}');
}

static str_t hmac_in_base64(arena_t *arena, str_t key, str_t bytes)
{
    const digest_t digest = crypto_hmac(key, bytes);
    buf_t text = {.arena = arena};

    encode_base64(&text, STR_OF(digest));
    return buf_str(&text);
}

static void sign_dingtalk(message_t *message)
{
    const webhook_t *webhook = message->webhook;
    const int64_t time = clock_now() / MILLISECOND;
    const str_t signed_text = str_printf(message->arena, "%" PRId64 "\n%s", time, webhook->secret);
    buf_t url = {.arena = message->arena};

    buf_printf(&url, "%s%ctimestamp=%" PRId64 "&sign=", webhook->url,
               strchr(webhook->url, '?') != nullptr ? '&' : '?', time);
    encode_percent(&url, hmac_in_base64(message->arena, str_from(webhook->secret), signed_text));
    message->request.url = buf_text(&url);
}

/* Unlike DingTalk, Feishu counts seconds, and makes the text the key of an empty message. */
static void sign_feishu(message_t *message)
{
    const str_t time = str_printf(message->arena, "%" PRId64, clock_now() / SECOND);
    const str_t key = str_printf(message->arena, "%s\n%s", time.ptr, message->webhook->secret);

    emit_str(&message->body, "timestamp", time);
    emit_str(&message->body, "sign", hmac_in_base64(message->arena, key, STR("")));
}

static const char *signature_header(arena_t *arena, const char *secret, str_t body)
{
    const digest_t digest = crypto_hmac(str_from(secret), body);
    buf_t header = {.arena = arena};

    buf_add_text(&header, "Belfry-Signature: sha256=");
    encode_hex(&header, STR_OF(digest));
    return buf_text(&header);
}

static void write_message(message_t *message, const notice_t *notices, size_t count)
{
    const webhook_format_t format = message->webhook->format;
    const char *secret = message->webhook->secret;

    emit_open(&message->body, nullptr, '{');
    if (format == WEBHOOK_JSON) {
        write_json(message, notices, count);
    } else if (format == WEBHOOK_SLACK) {
        write_slack(message);
    } else if (format == WEBHOOK_FEISHU) {
        write_feishu(message);
    } else {
        write_robot_text(message);
    }

    if (secret != nullptr && format == WEBHOOK_FEISHU) {
        sign_feishu(message);
    } else if (secret != nullptr && format == WEBHOOK_DINGTALK) {
        sign_dingtalk(message);
    }
    emit_close(&message->body, '}');

    message->request.body = buf_str(&message->body);
    if (secret != nullptr && format == WEBHOOK_JSON) {
        message->request.headers[1] =
            signature_header(message->arena, secret, message->request.body);
    }
}

/* The chat robots refuse a message with 200 and a code in the body. */
static bool check_reply(task_t *task, webhook_format_t format, const client_reply_t *reply)
{
    json_object *tree = nullptr;

    if (reply->status < 200 || reply->status > 299) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "it answered %u", reply->status);
    }
    if (format == WEBHOOK_JSON || format == WEBHOOK_SLACK ||
        !json_parse(task, reply->body, &tree)) {
        return true;
    }

    const bool feishu = format == WEBHOOK_FEISHU;
    const int code = json_object_get_int(json_member(tree, feishu ? "code" : "errcode"));
    const str_t reason = json_str(json_member(tree, feishu ? "msg" : "errmsg"));

    return code == 0 ||
           FAIL(task, PROBLEM_UNAVAILABLE, "it answered code %d: %.*s", code, STR_ARG(reason));
}

bool webhook_send(task_t *task, const webhook_t *webhook, const notice_t *notices, size_t count)
{
    message_t message = {.arena = &task->arena,
                         .webhook = webhook,
                         .text = text_of(&task->arena, notices, count),
                         .body = {.arena = &task->arena},
                         .request = {.url = webhook->url,
                                     .headers = {"Content-Type: application/json"},
                                     .timeout = WEBHOOK_TIMEOUT,
                                     .ca_file = webhook->ca_file,
                                     .proxy = webhook->proxy}};
    client_reply_t reply;

    write_message(&message, notices, count);
    return client_call(task, &message.request, &reply) &&
           check_reply(task, webhook->format, &reply);
}
