/* Firebase Cloud Messaging, HTTP v1: a stream for each token, under a service account. */
#include <inttypes.h>

#include "base/file.h"
#include "push/provider/vendor.h"

#define SCOPE "https://www.googleapis.com/auth/firebase.messaging"
#define ERROR_TYPE "type.googleapis.com/google.firebase.fcm.v1.FcmError"

/* The least waits that Google asks for. */
constexpr usec_t RETRY_WAIT = 10 * SECOND;
constexpr usec_t QUOTA_WAIT = MINUTE;

static const code_rule_t rules[] = {
    {"UNREGISTERED", VERDICT_DEAD, nullptr},
    {"QUOTA_EXCEEDED UNAVAILABLE INTERNAL UNSPECIFIED_ERROR", VERDICT_RETRY, nullptr},
    {"UNAUTHENTICATED", VERDICT_CONFIG, "Google refuses the access tokens of this service account"},
    {"SENDER_ID_MISMATCH", VERDICT_CONFIG, "the token belongs to another Firebase project"},
    {"THIRD_PARTY_AUTH_ERROR APNS_AUTH_ERROR", VERDICT_CONFIG,
     "the APNs or web push key in the Firebase console is wrong"},
    {"PERMISSION_DENIED", VERDICT_CONFIG,
     "the service account may not send, or the messaging API is off in its project"},
    {},
};

static bool is_reserved(const char *name)
{
    str_t key = str_from(name);

    return str_is(key, "from") || str_is(key, "message_type") || str_take_prefix(&key, "google") ||
           str_take_prefix(&key, "gcm");
}

static bool emit_data(buf_t *out, const draft_t *draft)
{
    json_object *data = draft_has_data(draft) ? vendor_parse(draft->task, draft->data) : nullptr;

    if (data == nullptr) {
        return true;
    }
    json_object_object_foreach(data, name, value)
    {
        (void)value;
        if (is_reserved(name)) {
            return FAIL_FIELD(draft->task, PROBLEM_INVALID_FIELD, "message.data",
                              "the keys from, message_type, google* and gcm* are reserved");
        }
    }
    emit_flat_data(out, "data", data);
    return true;
}

static void emit_android(buf_t *out, const draft_t *draft)
{
    emit_open(out, "android", '{');
    emit_str(out, "ttl", str_printf(&draft->task->arena, "%" PRId64 "s", draft->ttl));
    emit_nonempty(out, "collapse_key", draft->collapse_key);
    if (draft_has_text(draft)) {
        emit_text(out, "priority", "high");

        const size_t start = out->len;

        emit_open(out, "notification", '{');
        emit_nonempty(out, "tag", draft->collapse_id);
        emit_nonempty(out, "sound", draft->sound);
        emit_nonempty(out, "channel_id", str_from(draft->provider->channel));
        if (draft->badge != nullptr) {
            emit_int(out, "notification_count", draft->badge->number);
        }
        emit_close_or_drop(out, start);
    }
    emit_close(out, '}');
}

/* For iOS apps that are reached through Firebase. */
static void emit_apple(buf_t *out, const draft_t *draft)
{
    emit_open(out, "apns", '{');
    emit_open(out, "headers", '{');
    emit_str(out, "apns-expiration",
             str_printf(&draft->task->arena, "%" PRId64, draft->envelope->expires_at / SECOND));
    emit_nonempty(out, "apns-collapse-id", draft->collapse_id);
    if (draft->silent) {
        emit_text(out, "apns-push-type", "background");
        emit_text(out, "apns-priority", "5");
    }
    emit_close(out, '}');

    const size_t payload_start = out->len;

    emit_open(out, "payload", '{');

    const size_t aps_start = out->len;

    emit_open(out, "aps", '{');
    draft_emit_aps_extras(draft, out);
    emit_close_or_drop(out, aps_start);
    emit_close_or_drop(out, payload_start);
    emit_close(out, '}');
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t message = {.arena = &draft->task->arena};

    rendered->has_target = draft_has_target(draft);
    if (!draft_reserve(draft, (const char *const[]){"token", "fid", nullptr}) ||
        (!rendered->has_target &&
         !draft_reserve(draft, (const char *const[]){"topic", "condition", nullptr}))) {
        return false;
    }

    emit_open(&message, nullptr, '{');
    emit_open(&message, "notification", '{');
    emit_nonempty(&message, "title", draft->title);
    emit_nonempty(&message, "body", draft->body);
    emit_nonempty(&message, "image", draft->image);
    emit_close_or_drop(&message, 1);
    if (!emit_data(&message, draft)) {
        return false;
    }
    emit_android(&message, draft);
    emit_apple(&message, draft);
    emit_close(&message, '}');

    const str_t patched = draft_patch(draft, &message, draft->patch);

    rendered->head = rendered->has_target
                         ? str_printf(draft->keep, "{\"message\":%.*s}", STR_ARG(patched))
                         : draft_splice(draft, "{\"message\":", patched, "");
    rendered->headers[rendered->header_count++] =
        h2_header(STR("content-type"), STR("application/json"));
    return true;
}

static size_t measure(json_object *message)
{
    return vendor_size_of(message, "notification") + vendor_size_of(message, "data");
}

static bool load(task_t *task, account_t *account)
{
    const char *path = account->provider->service_account_file;
    str_t text;

    if (!file_read(task, path, ACCOUNT_MAX_FILE, &text)) {
        return false;
    }

    json_object *file = vendor_parse(task, text);
    const str_t project = json_str(json_member(file, "project_id"));
    const str_t email = json_str(json_member(file, "client_email"));
    const str_t key_id = json_str(json_member(file, "private_key_id"));
    str_t token_url = json_str(json_member(file, "token_uri"));

    if (!h2_is_header_value(project) || email.len == 0) {
        return FAIL(task, PROBLEM_INVALID_FIELD,
                    "%s is not a service account's key: it lacks project_id or client_email%s",
                    path,
                    json_member(file, "project_info") != nullptr
                        ? " (google-services.json is the app's file, not the server's)"
                        : "");
    }

    account->issuer = account_keep(email);
    account->key_id = key_id.len > 0 ? account_keep(key_id) : nullptr;
    account->token_url =
        token_url.len > 0 ? account_keep(token_url) : "https://oauth2.googleapis.com/token";
    account->path =
        account_keep(str_printf(&task->arena, "/v1/projects/%.*s/messages:send", STR_ARG(project)));
    return account_take_key(task, account, json_str(json_member(file, "private_key")), "RS256",
                            path);
}

static void ask_grant(task_t *task, const account_t *account, client_request_t *request)
{
    const int64_t now = clock_now() / SECOND;
    buf_t claims = {.arena = &task->arena};
    buf_t form = {.arena = &task->arena};

    emit_open(&claims, nullptr, '{');
    emit_text(&claims, "iss", account->issuer);
    emit_text(&claims, "scope", SCOPE);
    emit_text(&claims, "aud", account->token_url);
    emit_int(&claims, "iat", now);
    emit_int(&claims, "exp", now + HOUR / SECOND);
    emit_close(&claims, '}');

    buf_add_text(&form, "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer"
                        "&assertion=");
    account_sign(account, &form, account->key_id, buf_str(&claims));
    request->url = account->token_url;
    request->body = buf_str(&form);
}

static verdict_t read_grant(task_t *task, const client_reply_t *reply, grant_t *grant)
{
    return vendor_read_oauth(task, reply, grant,
                             "the service account's key is revoked, or this host's clock is wrong");
}

static void address(const account_t *account, const rendered_t *message,
                    const recipient_t *recipient, stream_request_t *request)
{
    str_t token = recipient->token;
    const bool is_installation = str_take_prefix(&token, "fid:");
    const str_t none = {};

    request->headers[0] = h2_header(STR(":path"), str_from(account->path));
    request->headers[1] = message->headers[0];
    request->header_count = 2;
    request->body[0] = message->head;
    request->body[1] = is_installation ? STR("\"fid\":\"") : STR("\"token\":\"");
    request->body[2] = token;
    request->body[3] = STR("\"}}");
    if (message->has_target) {
        request->body[1] = request->body[2] = request->body[3] = none;
    }
}

static str_t find_error_code(json_object *error)
{
    json_object *details = json_member(error, "details");

    for (size_t i = 0; i < vendor_length(details); i++) {
        json_object *detail = json_object_array_get_idx(details, i);

        if (str_is(json_str(json_member(detail, "@type")), ERROR_TYPE)) {
            return json_str(json_member(detail, "errorCode"));
        }
    }
    return STR("");
}

static step_t read_failure(task_t *task, const rendered_t *, str_t body, verdict_t *verdict)
{
    const usec_t asked_wait = verdict->retry_after;
    const uint16_t status = verdict->status;
    json_object *error = json_member(vendor_parse(task, body), "error");
    const str_t words = json_str(json_member(error, "message"));
    const str_t code = find_error_code(error);

    *verdict = vendor_judge(task, rules, status,
                            code.len > 0 ? code : json_str(json_member(error, "status")), words);
    if (str_is(code, "INVALID_ARGUMENT") && str_contains(words, STR("registration token"))) {
        verdict->kind = VERDICT_MAYBE_DEAD;
    }
    if (verdict->kind == VERDICT_RETRY) {
        const usec_t usual_wait = status == 429 ? QUOTA_WAIT : RETRY_WAIT;

        verdict->retry_after = asked_wait > 0 ? asked_wait : usual_wait;
    }
    return status == 401 && code.len == 0 ? STEP_RENEW : STEP_DONE;
}

const vendor_t fcm_vendor = {
    .render = render,
    .measure = measure,
    .max_size = 4096,
    .max_ttl = 28 * DAY,
    .load = load,
    .ask_grant = ask_grant,
    .read_grant = read_grant,
    .address = address,
    .read_failure = read_failure,
};
