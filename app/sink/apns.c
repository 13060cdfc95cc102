/* Apple's side of APNs. */
#include <ctype.h>

#include "sink/check.h"

constexpr usec_t LEAST_JWT_LIFE = 20 * MINUTE;

constexpr int UUID_SIZE = 36;
constexpr int SEEN_JWTS = 256;

static const struct {
    uint16_t status;
    const char *reasons[8];
} statuses[] = {
    {403,
     {"ExpiredProviderToken", "InvalidProviderToken", "MissingProviderToken", "BadCertificate",
      "BadCertificateEnvironment", "BadEnvironmentKeyIdInToken", "UnrelatedKeyIdInToken"}},
    {403, {"Forbidden"}},
    {404, {"BadPath"}},
    {405, {"MethodNotAllowed"}},
    {410, {"Unregistered", "ExpiredToken"}},
    {413, {"PayloadTooLarge"}},
    {429, {"TooManyRequests", "TooManyProviderTokenUpdates"}},
    {500, {"InternalServerError"}},
    {503, {"ServiceUnavailable", "Shutdown"}},
};

/* The epoch in which each JWT was first seen. */
static struct {
    uint64_t hash;
    uint64_t epoch;
} seen[SEEN_JWTS];

static uint16_t status_for(str_t reason)
{
    for (size_t i = 0; i < COUNT_OF(statuses); i++) {
        if (str_index(reason, statuses[i].reasons) >= 0) {
            return statuses[i].status;
        }
    }
    return 400;
}

static uint64_t epoch_of(str_t jwt)
{
    const uint64_t hash = str_hash(jwt, 0);
    const size_t slot = hash % SEEN_JWTS;

    if (seen[slot].hash != hash) {
        seen[slot].hash = hash;
        seen[slot].epoch = conditions.epoch;
        tally.sign_ins++;
    }
    return seen[slot].epoch;
}

static const char *take_jwt(sink_call_t *call, str_t header)
{
    peer_t *peer = call->peer;
    str_t text = header;
    jwt_t jwt;

    if (!str_is_any_case(str_cut(&text, ' '), "bearer") || !jwt_parse(call->task, text, &jwt) ||
        !jwt_verify(&jwt, identity.apns_key) || !str_is(jwt.key_id, SINK_APNS_KEY_ID) ||
        !str_is(vendor_word(jwt.claims, "iss"), SINK_APNS_TEAM_ID) ||
        json_member(jwt.claims, "iat") == nullptr ||
        !check_range(json_member(jwt.claims, "iat"), 0, (call->now + HOUR) / SECOND)) {
        return "InvalidProviderToken";
    }
    if (peer->credential.len > 0 && call->now - peer->credential_since < LEAST_JWT_LIFE) {
        return "TooManyProviderTokenUpdates";
    }

    peer->credential.len = 0;
    buf_add(&peer->credential, header);
    peer->credential_since = call->now;
    peer->credential_until = json_object_get_int64(json_member(jwt.claims, "iat")) * SECOND + HOUR;
    peer->credential_epoch = epoch_of(text);
    return nullptr;
}

static const char *authenticate(sink_call_t *call)
{
    const peer_t *peer = call->peer;
    const str_t header = call->headers[SINK_AUTHORIZATION];

    if (peer->has_certificate) {
        return nullptr;
    }
    if (header.len == 0) {
        return "MissingProviderToken";
    }

    const char *reason =
        str_equal(header, buf_str(&peer->credential)) ? nullptr : take_jwt(call, header);

    if (reason == nullptr &&
        (call->now > peer->credential_until || peer->credential_epoch < conditions.epoch)) {
        return "ExpiredProviderToken";
    }
    return reason;
}

static bool is_hex(str_t text)
{
    bool hex = true;

    for (size_t i = 0; i < text.len; i++) {
        hex &= isxdigit((uint8_t)text.ptr[i]) != 0;
    }
    return hex;
}

static bool is_uuid(str_t id)
{
    static const uint8_t groups[] = {8, 4, 4, 4, 12};
    bool valid = id.len == UUID_SIZE;

    for (size_t i = 0; valid && i < COUNT_OF(groups); i++) {
        const str_t group = str_cut(&id, '-');

        valid = group.len == groups[i] && is_hex(group);
    }
    return valid;
}

static const char *check_headers(const sink_call_t *call)
{
    static const char *const push_types[] = {
        "alert",        "background",   "voip", "liveactivity", "location", "pushtotalk",
        "complication", "fileprovider", "mdm",  "controls",     "widgets",  nullptr};
    static const char *const priorities[] = {"10", "5", "1", nullptr};
    const str_t *headers = call->headers;
    const str_t push_type = headers[SINK_APNS_PUSH_TYPE];
    const str_t priority = headers[SINK_APNS_PRIORITY];
    uint64_t expiration = 0;

    if (call->repeats_header) {
        return "DuplicateHeaders";
    }
    if (headers[SINK_APNS_TOPIC].len == 0 && !call->peer->has_certificate) {
        return "MissingTopic";
    }
    if (push_type.len > 0 && str_index(push_type, push_types) < 0) {
        return "InvalidPushType";
    }
    if ((priority.len > 0 && str_index(priority, priorities) < 0) ||
        (str_is(push_type, "background") && str_is(priority, "10"))) {
        return "BadPriority";
    }
    if (headers[SINK_APNS_EXPIRATION].ptr != nullptr &&
        (!str_to_u64(headers[SINK_APNS_EXPIRATION], &expiration) || expiration > UINT32_MAX)) {
        return "BadExpirationDate";
    }
    if (headers[SINK_APNS_ID].ptr != nullptr && !is_uuid(headers[SINK_APNS_ID])) {
        return "BadMessageId";
    }
    return headers[SINK_APNS_COLLAPSE_ID].len > 64 ? "BadCollapseId" : nullptr;
}

static const char *check_payload(const sink_call_t *call)
{
    const uint64_t hash = str_hash(call->body, PROVIDER_APNS);

    if (call->body.len > (str_is(call->headers[SINK_APNS_PUSH_TYPE], "voip") ? 5120 : 4096)) {
        return "PayloadTooLarge";
    }
    if (!check_is_known(hash) && call_json(call) == nullptr) {
        return "PayloadEmpty";
    }
    check_remember(hash);
    return nullptr;
}

static const char *check_request(sink_call_t *call, str_t *token)
{
    if (call->peer == nullptr || !str_take_prefix(token, "device/")) {
        return "BadPath";
    }
    if (!str_is(call->headers[SINK_METHOD], "POST")) {
        return "MethodNotAllowed";
    }

    const char *reason = authenticate(call);

    if (reason != nullptr) {
        return reason;
    }
    call->peer->authenticated = true;
    call->peer->vendor = PROVIDER_APNS;
    if (token->len == 0 || !is_hex(*token)) {
        return token->len == 0 ? "MissingDeviceToken" : "BadDeviceToken";
    }
    reason = check_headers(call);
    return reason != nullptr ? reason : check_payload(call);
}

static void refuse(sink_call_t *call, str_t token, const fault_t *fault)
{
    call->status = fault_status(fault, status_for(fault->reason));
    emit_open(&call->reply, nullptr, '{');
    emit_str(&call->reply, "reason", fault->reason);
    if (call->status == 410) {
        emit_int(&call->reply, "timestamp",
                 fault->timestamp != 0 ? fault->timestamp : call->now / MILLISECOND);
    }
    emit_close(&call->reply, '}');
    record_refusals(call, &token, 1, fault->reason);
}

void apns_answer(sink_call_t *call, str_t rest)
{
    const char *reason = check_request(call, &rest);
    const str_t id = call->headers[SINK_APNS_ID];
    const fault_t *fault = reason == nullptr ? faults_strike(call, rest) : nullptr;

    call->reply_header_name = "apns-id";
    *(char *)mempcpy(call->reply_header,
                     id.len == UUID_SIZE ? id.ptr : "00000000-0000-4000-8000-000000000000",
                     UUID_SIZE) = '\0';

    if (reason != nullptr) {
        refuse(call, rest, &(fault_t){.reason = str_from(reason)});
    } else if (faults_play(call, &fault, &rest, 1)) {
        return;
    } else if (fault != nullptr) {
        refuse(call, rest, fault);
    } else {
        record_push(call, rest, id, (content_t){.head = call->body});
    }
}
