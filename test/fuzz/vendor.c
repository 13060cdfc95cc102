/* What vendors say: replies to sends and to sign-ins, and callbacks under a right signature. */
#include "fuzz.h"

#include <inttypes.h>

#include "base/encode.h"
#include "push/provider/vendor.h"

#define SECRET "0123456789abcdef"

static const uint16_t statuses[] = {200, 400, 401, 403, 404, 410, 413, 429, 500, 302};

/* A provider's type, a status, and the body. */
const str_t seeds[] = {
    SEED("\0\5{\"reason\":\"Unregistered\",\"timestamp\":1700000000000}"),
    SEED("\0\3{\"reason\":\"ExpiredProviderToken\"}"),
    SEED("\1\4{\"error\":{\"status\":\"NOT_FOUND\",\"message\":\"m\",\"details\":[{\"@type\":"
         "\"type.googleapis.com/"
         "google.firebase.fcm.v1.FcmError\",\"errorCode\":\"UNREGISTERED\"}]}}"),
    SEED("\1\0{\"access_token\":\"a\",\"expires_in\":3600}"),
    SEED("\2\0{\"code\":0,\"reason\":\"r\",\"data\":{\"bad_regids\":\"a,b\"}}"),
    SEED("\2\0data={\"m\":{\"type\":16,\"errorCode\":1,\"targets\":\"a,b\",\"param\":\"7\","
         "\"timestamp\":1}}"),
    SEED("\3\0{\"code\":0,\"data\":{\"token\":\"t\",\"expire_time\":\"1700000000000\"}}"),
    SEED("\3\0{\"code\":0,\"msg\":\"m\",\"data\":{\"taskid\":\"t\",\"t\":{\"a\":\"successed_"
         "ignore\"}}}"),
    SEED("\4\1{\"cidlist\":[\"k1\",\"k2\"],\"error\":{\"code\":1003,\"message\":\"registration_"
         "id\"}}"),
    SEED("\5\0{\"code\":\"80100000\",\"msg\":\"{\\\"success\\\":1,\\\"illegal_tokens\\\":["
         "\\\"a\\\"]}\"}"),
    SEED("\5\0{\"statuses\":[{\"token\":\"a\",\"biTag\":\"7\",\"status\":2,\"timestamp\":1}]}"),
    SEED("\6\0{\"results\":[{\"token\":\"a\",\"status\":\"dead\",\"reason\":\"r\"}]}"),
    {},
};

static void ensure_sound(const verdict_t *verdict)
{
    ENSURE(verdict->reason.len <= VERDICT_MAX_REASON && text_length(verdict->reason) >= 0);
    ENSURE(verdict->kind == VERDICT_ACCEPTED || verdict->reason.len > 0);
    ENSURE(verdict->retry_after >= 0 && verdict->retry_after <= DAY && verdict->dead_since >= 0);
}

/* Some vendors take several steps, and remember the earlier ones. */
static void check_batch(task_t *task, const provider_t *provider, const client_reply_t *reply)
{
    const vendor_t *vendor = vendor_of(provider);
    verdict_t verdicts[2] = {};
    const exchange_t exchange = {
        .task = task,
        .account = &(account_t){.provider = provider, .url = "https://vendor.test"},
        .credential = "key",
        .message = &(rendered_t){.job = 1},
        .recipients = (recipient_t[]){{.token = STR("a")}, {.token = STR("b")}},
        .count = COUNT_OF(verdicts),
        .memory = arena_zeroed(&task->arena, 1, vendor->memory_size),
        .ticket = &(buf_t){.arena = &task->arena},
        .verdicts = verdicts,
    };

    for (size_t step = 0; step < 3 && vendor->read_reply(&exchange, reply) == STEP_AGAIN; step++) {
    }
    ensure_sound(&verdicts[0]);
    ensure_sound(&verdicts[1]);
}

static str_t huawei_signature(arena_t *arena, const provider_t *provider)
{
    const int64_t now = clock_now() / MILLISECOND;
    const digest_t digest =
        crypto_hmac(STR(SECRET), str_printf(arena, "%" PRId64 "n%s", now, provider->callback_user));
    buf_t header = {.arena = arena};

    buf_printf(&header, "timestamp=%" PRId64 "; nonce=n; value=", now);
    encode_base64(&header, STR_OF(digest));
    return buf_str(&header);
}

static void check_callback(task_t *task, const provider_t *provider, str_t body)
{
    callback_t forged = {.secret = STR("wrong"), .signature = body, .body = body};
    callback_t callback = {
        .secret = STR(SECRET), .signature = huawei_signature(&task->arena, provider), .body = body};

    ENSURE(!callback_read(task, provider, &forged) && task_excuse(task, PROBLEM_UNAUTHENTICATED));
    if (!callback_read(task, provider, &callback)) {
        ensure_refused(task);
    }
    for (size_t i = 0; i < callback.count; i++) {
        const callback_receipt_t *receipt = &callback.receipts[i];

        ENSURE(receipt->time > 0 && receipt->time <= clock_now());
        ENSURE(receipt->token.len > 0 && receipt->token.len <= PROVIDER_MAX_TOKEN);
    }
}

static void check(task_t *task, str_t input)
{
    const provider_t provider = {.type = take_choice(&input, PROVIDER_TYPES),
                                 .callback_user = "user",
                                 .callback_secret = SECRET};
    const vendor_t *vendor = vendor_of(&provider);
    const uint16_t status = statuses[take_choice(&input, COUNT_OF(statuses))];
    const client_reply_t reply = {.status = status, .body = input};
    verdict_t verdict = {.status = status};
    grant_t grant = {.text = {.arena = &task->arena}};

    if (vendor->read_failure != nullptr) {
        vendor->read_failure(task, &(rendered_t){}, input, &verdict);
        ensure_sound(&verdict);
    } else {
        check_batch(task, &provider, &reply);
    }
    if (vendor->read_grant != nullptr) {
        verdict = vendor->read_grant(task, &reply, &grant);
        ensure_sound(&verdict);
        ENSURE(grant.lifetime <= DAY);
    }
    if (vendor->read_callback != nullptr) {
        check_callback(task, &provider, input);
    }
}
