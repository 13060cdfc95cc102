/* Apple's push service: a stream for each token, under a JWT or a client certificate. */
#include <inttypes.h>

#include "base/file.h"
#include "http/tls.h"
#include "push/provider/vendor.h"

constexpr int MAX_PAYLOAD = 4096;
constexpr int MAX_VOIP_PAYLOAD = 5120;
constexpr int MAX_COLLAPSE_ID = 64;
constexpr int ID_LENGTH = 10; /* of a key's and of a team's */
constexpr int UUID_SIZE = 36;

typedef enum {
    HEADER_PUSH_TYPE,
    HEADER_TOPIC,
    HEADER_PRIORITY,
    HEADER_EXPIRATION,
    HEADER_COLLAPSE_ID,
    HEADER_ID,
    HEADER_COUNT,
} header_t;

static const char *const header_names[] = {
    "apns-push-type",   "apns-topic", "apns-priority", "apns-expiration",
    "apns-collapse-id", "apns-id",    nullptr};

static const code_rule_t rules[] = {
    {"Unregistered ExpiredToken", VERDICT_DEAD, nullptr},
    {"BadDeviceToken DeviceTokenNotForTopic", VERDICT_MAYBE_DEAD, nullptr},
    {"TooManyRequests InternalServerError ServiceUnavailable Shutdown IdleTimeout "
     "TooManyProviderTokenUpdates",
     VERDICT_RETRY, nullptr},
    {"ExpiredProviderToken", VERDICT_CONFIG, "this host's clock is probably wrong"},
    {"InvalidProviderToken MissingProviderToken UnrelatedKeyIdInToken", VERDICT_CONFIG,
     "key_file, key_id and team_id must belong together, and the key must not be revoked"},
    {"BadCertificate", VERDICT_CONFIG, "the certificate is expired, revoked or not Apple's"},
    {"BadCertificateEnvironment BadEnvironmentKeyIdInToken", VERDICT_CONFIG,
     "the key or certificate is for the other environment"},
    {"BadTopic MissingTopic TopicDisallowed Forbidden", VERDICT_CONFIG,
     "topic must be the bundle id of an app that the key or certificate covers"},
    {"BadPath MethodNotAllowed", VERDICT_PAYLOAD, nullptr},
    {},
};

static const char *topic_suffix(str_t push_type)
{
    static const char *const suffixes[][2] = {
        {"voip", ".voip"},
        {"liveactivity", ".push-type.liveactivity"},
        {"location", ".location-query"},
        {"pushtotalk", ".voip-ptt"},
        {"complication", ".complication"},
        {"fileprovider", ".pushkit.fileprovider"},
    };

    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (str_is(push_type, suffixes[i][0])) {
            return suffixes[i][1];
        }
    }
    return "";
}

static bool refuse(const draft_t *draft, const char *rule)
{
    return FAIL_FIELD(draft->task, PROBLEM_INVALID_FIELD, "message.overrides", "%s", rule);
}

static bool read_header_overrides(const draft_t *draft, str_t values[HEADER_COUNT])
{
    json_object *headers = json_member(draft->patch, "headers");

    if (headers == nullptr) {
        return true;
    }
    json_object_object_foreach(headers, name, value)
    {
        const int header = str_index(str_from(name), header_names);

        if (header < 0 || (value != nullptr && !h2_is_header_value(vendor_word(headers, name)))) {
            return refuse(draft, "the headers of an override are apns-push-type, apns-topic, "
                                 "apns-priority, apns-expiration, apns-collapse-id and apns-id, "
                                 "each with a plain value");
        }
        values[header] = vendor_word(headers, name);
    }
    return values[HEADER_COLLAPSE_ID].len <= MAX_COLLAPSE_ID ||
           refuse(draft, "apns-collapse-id must be at most 64 bytes");
}

static bool render_headers(const draft_t *draft, rendered_t *rendered)
{
    arena_t *arena = &draft->task->arena;
    str_t values[HEADER_COUNT] = {
        [HEADER_PUSH_TYPE] = draft->silent ? STR("background") : STR("alert"),
        [HEADER_EXPIRATION] = str_printf(arena, "%" PRId64, rendered->expires_at / SECOND),
        [HEADER_COLLAPSE_ID] = draft->collapse_id,
    };

    if (!read_header_overrides(draft, values)) {
        return false;
    }
    if (values[HEADER_TOPIC].len == 0) {
        const char *topic = draft->provider->topic;
        const char *suffix = topic_suffix(values[HEADER_PUSH_TYPE]);
        const bool has_it = strlen(topic) >= strlen(suffix) &&
                            strcmp(topic + strlen(topic) - strlen(suffix), suffix) == 0;

        values[HEADER_TOPIC] = str_printf(arena, "%s%s", topic, has_it ? "" : suffix);
    }
    if (values[HEADER_PRIORITY].len == 0) {
        values[HEADER_PRIORITY] =
            str_is(values[HEADER_PUSH_TYPE], "background") ? STR("5") : STR("10");
    }
    if (str_is(values[HEADER_PUSH_TYPE], "voip")) {
        rendered->max_size = MAX_VOIP_PAYLOAD;
    }

    rendered->has_other_topic = !str_is(values[HEADER_TOPIC], draft->provider->topic);
    rendered->has_request_id = values[HEADER_ID].len > 0;
    for (size_t i = 0; i < HEADER_COUNT; i++) {
        if (values[i].len > 0) {
            rendered->headers[rendered->header_count++] =
                h2_header(str_from(header_names[i]), str_copy(draft->keep, values[i]));
        }
    }
    return true;
}

static void emit_aps(buf_t *out, const draft_t *draft)
{
    emit_open(out, "aps", '{');
    draft_emit_alert(draft, out);
    draft_emit_aps_extras(draft, out);
    emit_close(out, '}');
}

static bool check_input(const draft_t *draft)
{
    static const char *const parts[] = {"headers", "payload", nullptr};

    if (str_contains(draft->data, STR("\"aps\"")) &&
        json_object_object_get_ex(vendor_parse(draft->task, draft->data), "aps", nullptr)) {
        return FAIL_FIELD(draft->task, PROBLEM_INVALID_FIELD, "message.data",
                          "the key aps is Apple's: set it in an override's payload");
    }
    if (draft->patch == nullptr) {
        return true;
    }
    json_object_object_foreach(draft->patch, name, value)
    {
        if (str_index(str_from(name), parts) < 0 || !json_object_is_type(value, json_type_object)) {
            return refuse(draft, "an override has the objects headers and payload");
        }
    }
    return true;
}

static bool render(draft_t *draft, rendered_t *rendered)
{
    buf_t payload = {.arena = &draft->task->arena};

    if (!check_input(draft)) {
        return false;
    }

    emit_open(&payload, nullptr, '{');
    emit_aps(&payload, draft);
    if (!str_contains(draft->data, STR("\"image\"")) ||
        !json_object_object_get_ex(vendor_parse(draft->task, draft->data), "image", nullptr)) {
        emit_nonempty(&payload, "image", draft->image);
    }
    if (draft_has_data(draft)) {
        emit_raw(&payload, nullptr, (str_t){draft->data.ptr + 1, draft->data.len - 2});
    }
    emit_close(&payload, '}');

    rendered->head =
        str_copy(draft->keep, draft_patch(draft, &payload, json_member(draft->patch, "payload")));
    return render_headers(draft, rendered);
}

static bool load(task_t *task, account_t *account)
{
    const provider_t *provider = account->provider;

    if (provider->certificate_file != nullptr) {
        return tls_use_identity(task, account->tls, provider->certificate_file,
                                provider->certificate_password);
    }
    if (strlen(provider->key_id) != ID_LENGTH || strlen(provider->team_id) != ID_LENGTH) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "key_id and team_id have 10 characters each");
    }

    str_t pem;

    return file_read(task, provider->key_file, ACCOUNT_MAX_FILE, &pem) &&
           account_take_key(task, account, pem, "ES256", provider->key_file);
}

static void mint(const account_t *account, grant_t *grant)
{
    buf_t claims = {};

    emit_open(&claims, nullptr, '{');
    emit_text(&claims, "iss", account->provider->team_id);
    emit_int(&claims, "iat", clock_now() / SECOND);
    emit_close(&claims, '}');

    buf_add(&grant->text, STR("bearer "));
    account_sign(account, &grant->text, account->provider->key_id, buf_str(&claims));
    grant->lifetime = HOUR;
    buf_free(&claims);
}

static void add_uuid(buf_t *out, uint64_t job, uint64_t device)
{
    static const uint8_t groups[] = {8, 4, 4, 4, 12};
    char id[REQUEST_ID_SIZE];
    const char *from = id;
    char *to = buf_reserve(out, UUID_SIZE + 1);

    vendor_request_id(id, job, device);
    for (size_t i = 0; i < COUNT_OF(groups); from += groups[i++]) {
        to = mempcpy(to, from, groups[i]);
        *to++ = '-';
    }
    out->len += UUID_SIZE;
}

static void address(const account_t *, const rendered_t *message, const recipient_t *recipient,
                    stream_request_t *request)
{
    buf_t *scratch = &request->scratch;

    scratch->len = 0;
    add_uuid(scratch, message->job, recipient->device);
    buf_add(scratch, STR("/3/device/"));
    buf_add(scratch, recipient->token);

    request->headers[0] =
        h2_unique_header(STR(":path"), (str_t){scratch->ptr + UUID_SIZE, scratch->len - UUID_SIZE});
    memcpy(request->headers + 1, message->headers, message->header_count * sizeof(nghttp2_nv));
    request->header_count = 1 + message->header_count;
    if (!message->has_request_id) {
        request->headers[request->header_count++] =
            h2_unique_header(STR("apns-id"), (str_t){scratch->ptr, UUID_SIZE});
    }
    request->body[0] = message->head;
}

static step_t read_failure(task_t *task, const rendered_t *message, str_t body, verdict_t *verdict)
{
    static const char *const about_topic[] = {"BadTopic", "TopicDisallowed", nullptr};
    json_object *reply = vendor_parse(task, body);
    const str_t reason = json_str(json_member(reply, "reason"));
    uint64_t milliseconds = 0;

    *verdict = vendor_judge(task, rules, verdict->status, reason, STR(""));
    if (verdict->kind == VERDICT_DEAD &&
        str_to_u64(vendor_word(reply, "timestamp"), &milliseconds) &&
        milliseconds <= INT64_MAX / MILLISECOND) {
        verdict->dead_since = (usec_t)milliseconds * MILLISECOND;
    }

    /* One message's own topic says nothing about the token or the provider. */
    if (message->has_other_topic &&
        (verdict->kind == VERDICT_DEAD || verdict->kind == VERDICT_MAYBE_DEAD ||
         str_index(reason, about_topic) >= 0)) {
        verdict->kind = VERDICT_PAYLOAD;
    }
    if (str_is(reason, "ExpiredProviderToken")) {
        return STEP_RENEW;
    }
    return str_is(reason, "IdleTimeout") ? STEP_AGAIN : STEP_DONE;
}

const vendor_t apns_vendor = {
    .render = render,
    .max_size = MAX_PAYLOAD,
    .load = load,
    .mint = mint,
    .address = address,
    .read_failure = read_failure,
};
