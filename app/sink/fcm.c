/* Google's side of FCM, and of the sign-in of a service account. */
#include "sink/check.h"

constexpr int MAX_TTL = 28 * 24 * 3600;
constexpr int MAX_SIZE = 4096;

/* FCM's own codes come with a detail that names them; Google's general ones do not. */
static const struct {
    const char *reason;
    uint16_t status;
    const char *general;
    bool is_own;
} errors[] = {
    {"INVALID_ARGUMENT", 400, "INVALID_ARGUMENT", true},
    {"UNREGISTERED", 404, "NOT_FOUND", true},
    {"SENDER_ID_MISMATCH", 403, "PERMISSION_DENIED", true},
    {"QUOTA_EXCEEDED", 429, "RESOURCE_EXHAUSTED", true},
    {"UNAVAILABLE", 503, "UNAVAILABLE", true},
    {"INTERNAL", 500, "INTERNAL", true},
    {"UNSPECIFIED_ERROR", 500, "UNKNOWN", true},
    {"THIRD_PARTY_AUTH_ERROR", 401, "UNAUTHENTICATED", true},
    {"UNAUTHENTICATED", 401, "UNAUTHENTICATED", false},
    {"PERMISSION_DENIED", 403, "PERMISSION_DENIED", false},
    {"NOT_FOUND", 404, "NOT_FOUND", false},
};

static void refuse(sink_call_t *call, str_t token, const fault_t *fault)
{
    buf_t *out = &call->reply;
    size_t error = COUNT_OF(errors) - 1;

    while (error > 0 && !str_is(fault->reason, errors[error].reason)) {
        error--;
    }
    call->status = fault_status(fault, errors[error].status);
    emit_open(out, nullptr, '{');
    emit_open(out, "error", '{');
    emit_int(out, "code", call->status);
    emit_str(out, "message", fault->message);
    emit_text(out, "status", errors[error].general);
    if (errors[error].is_own) {
        emit_open(out, "details", '[');
        emit_open(out, nullptr, '{');
        emit_text(out, "@type", "type.googleapis.com/google.firebase.fcm.v1.FcmError");
        emit_str(out, "errorCode", fault->reason);
        buf_add(out, STR("}]"));
    }
    buf_add(out, STR("}}"));
    record_refusals(call, &token, 1, fault->reason);
}

static void refuse_for(sink_call_t *call, const char *reason, const char *message)
{
    refuse(call, STR(""), &(fault_t){.reason = str_from(reason), .message = str_from(message)});
}

/* Returns the bytes of its keys and values, or SIZE_MAX if it is no map of allowed strings. */
static size_t measure_strings(json_object *map)
{
    size_t size = 0;

    if (!json_object_is_type(map, json_type_object)) {
        return map == nullptr ? 0 : SIZE_MAX;
    }
    json_object_object_foreach(map, name, value)
    {
        if (!json_object_is_type(value, json_type_string) || strcmp(name, "from") == 0 ||
            strcmp(name, "message_type") == 0 || strncmp(name, "google", 6) == 0 ||
            strncmp(name, "gcm", 3) == 0) {
            return SIZE_MAX;
        }
        size += strlen(name) + json_str(value).len;
    }
    return size;
}

static bool is_valid_android(json_object *android)
{
    const str_t priority = json_str(json_member(android, "priority"));

    return check_optional_members(android, "collapse_key priority ttl restricted_package_name data "
                                           "notification fcm_options direct_boot_ok") &&
           check_seconds(json_member(android, "ttl"), MAX_TTL) &&
           (priority.len == 0 || str_is_any_case(priority, "high") ||
            str_is_any_case(priority, "normal")) &&
           check_optional_members(
               json_member(android, "notification"),
               "title body icon color sound tag click_action body_loc_key body_loc_args "
               "title_loc_key title_loc_args channel_id ticker sticky event_time local_only "
               "notification_priority default_sound default_vibrate_timings default_light_settings "
               "vibrate_timings visibility notification_count light_settings image proxy");
}

static const char *check_message(json_object *request, str_t *target)
{
    static const char *const kinds[] = {"token", "fid", "topic", "condition"};
    json_object *message = json_member(request, "message");
    const size_t data_size = measure_strings(json_member(message, "data"));
    const size_t text_size = measure_strings(json_member(message, "notification"));
    size_t targets = 0;

    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (json_str(json_member(message, kinds[i])).len > 0) {
            *target = json_str(json_member(message, kinds[i]));
            targets++;
        }
    }
    if (!check_members(request, "message validate_only") ||
        !check_members(message, "token fid topic condition data notification android apns webpush "
                                "fcm_options") ||
        !check_optional_members(json_member(message, "notification"), "title body image") ||
        !check_optional_members(json_member(message, "apns"),
                                "headers payload fcm_options live_activity_token") ||
        measure_strings(json_member(json_member(message, "apns"), "headers")) == SIZE_MAX ||
        !is_valid_android(json_member(message, "android")) || data_size == SIZE_MAX ||
        text_size == SIZE_MAX) {
        return "Invalid JSON payload received.";
    }
    if (targets != 1) {
        return "Exactly one of token, fid, topic and condition must be set.";
    }
    return data_size + text_size > MAX_SIZE ? "Message is too big" : nullptr;
}

/* Finds a token that ends the body, without parsing. The rest is the same all through a job. */
static bool split_at_token(str_t body, content_t *content, str_t *token)
{
    const str_t key = STR("\"token\":\"");
    const str_t end = STR("\"}}");

    if (body.len < end.len || !str_equal((str_t){body.ptr + body.len - end.len, end.len}, end)) {
        return false;
    }

    const char *quote = memrchr(body.ptr, '"', body.len - end.len);
    const size_t start = quote != nullptr ? (size_t)(quote - body.ptr) + 1 : 0;
    const str_t found = {body.ptr + start, body.len - end.len - start};

    if (start < key.len || !str_equal((str_t){body.ptr + start - key.len, key.len}, key) ||
        found.len == 0 || memchr(found.ptr, '\\', found.len) != nullptr) {
        return false;
    }
    *content = (content_t){{body.ptr, start}, end};
    *token = found;
    return true;
}

static const char *read_message(const sink_call_t *call, content_t *content, str_t *token)
{
    const bool was_split = split_at_token(call->body, content, token);
    const uint64_t hash = str_hash(content->head, PROVIDER_FCM);
    str_t target = {};

    if (was_split && check_is_known(hash)) {
        return nullptr;
    }

    const char *fault = check_message(call_json(call), &target);

    if (fault == nullptr && was_split && str_equal(target, *token)) {
        check_remember(hash);
    } else {
        *content = (content_t){.head = call->body};
        *token = target;
    }
    return fault;
}

static void send_message(sink_call_t *call)
{
    content_t content = {};
    str_t token = {};
    const char *complaint = read_message(call, &content, &token);
    const fault_t *fault = complaint == nullptr ? faults_strike(call, token) : nullptr;

    if (complaint != nullptr) {
        refuse_for(call, "INVALID_ARGUMENT", complaint);
    } else if (faults_play(call, &fault, &token, 1)) {
        return;
    } else if (fault != nullptr) {
        refuse(call, token, fault);
    } else {
        record_push(call, token, STR(""), content);
        buf_add(&call->reply, STR("{\"name\":\"projects/" SINK_PROJECT "/messages/"));
        buf_add_u64(&call->reply, tally.requests);
        buf_add(&call->reply, STR("\"}"));
    }
}

void fcm_answer(sink_call_t *call, str_t rest)
{
    str_t credential = call->headers[SINK_AUTHORIZATION];
    const str_t project = str_cut(&rest, '/');

    if (!str_is(rest, "messages:send") || !str_is(call->headers[SINK_METHOD], "POST")) {
        refuse_for(call, "NOT_FOUND", "There is no such method.");
    } else if (!str_take_prefix(&credential, "Bearer ") || !identity_honours(call, credential)) {
        refuse_for(call, "UNAUTHENTICATED", "Request had invalid authentication credentials.");
    } else if (!str_is(project, SINK_PROJECT)) {
        refuse_for(call, "PERMISSION_DENIED", "Permission denied on this project.");
    } else {
        if (call->peer != nullptr) {
            call->peer->authenticated = true;
            call->peer->vendor = PROVIDER_FCM;
        }
        send_message(call);
    }
}

static bool is_valid_assertion(const sink_call_t *call, str_t text)
{
    const int64_t now = call->now / SECOND;
    const int64_t skew = 5 * MINUTE / SECOND;
    jwt_t jwt;

    if (!jwt_parse(call->task, text, &jwt) || !jwt_verify(&jwt, identity.fcm_key)) {
        return false;
    }

    const int64_t issued = json_object_get_int64(json_member(jwt.claims, "iat"));
    const int64_t expires = json_object_get_int64(json_member(jwt.claims, "exp"));
    const str_t scope = vendor_word(jwt.claims, "scope");

    return str_is(vendor_word(jwt.claims, "iss"), SINK_EMAIL) && issued > 0 &&
           issued <= now + skew && expires > now && expires - issued <= HOUR / SECOND &&
           str_contains(vendor_word(jwt.claims, "aud"), STR("/token")) &&
           (str_contains(scope, STR("/auth/firebase.messaging")) ||
            str_contains(scope, STR("/auth/cloud-platform")));
}

void fcm_grant(sink_call_t *call, str_t)
{
    json_object *form = call_form(call);

    if (!str_is(vendor_word(form, "grant_type"), "urn:ietf:params:oauth:grant-type:jwt-bearer")) {
        answer_oauth(call, "unsupported_grant_type");
    } else {
        answer_oauth(call, is_valid_assertion(call, vendor_word(form, "assertion"))
                               ? nullptr
                               : "invalid_grant");
    }
}
