#include "support.h"

#include "push/provider/vendor.h"

#define SECRET "0123456789abcdef"

static const char *const samples[] = {
    "{\"reason\":\"Unregistered\",\"timestamp\":1700000000000}",
    ("{\"error\":{\"status\":\"NOT_FOUND\",\"message\":\"m\",\"details\":[{\"@type\":"
     "\"type.googleapis.com/google.firebase.fcm.v1.FcmError\",\"errorCode\":\"UNREGISTERED\"}]}}"),
    "{\"access_token\":\"a\",\"expires_in\":3600}",
    "{\"code\":0,\"data\":{\"token\":\"t\",\"expire_time\":\"1700000000000\"}}",
    "{\"code\":0,\"reason\":\"r\",\"data\":{\"bad_regids\":\"a,b\"}}",
    "{\"code\":0,\"msg\":\"m\",\"data\":{\"task\":{\"a\":\"successed_ignore\",\"b\":\"x\"}}}",
    "{\"cidlist\":[\"k1\",\"k2\"],\"error\":{\"code\":1003,\"message\":\"registration_id\"}}",
    "{\"code\":\"80100000\",\"msg\":\"{\\\"success\\\":1,\\\"illegal_tokens\\\":[\\\"a\\\"]}\"}",
    "{\"results\":[{\"token\":\"a\",\"status\":\"dead\",\"reason\":\"r\"}]}",
    "{\"m\":{\"type\":16,\"errorCode\":1,\"targets\":\"a,b\",\"param\":\"7\",\"timestamp\":1}}",
};

static json_object *odd_value(void)
{
    static const char *const values[] = {"null",
                                         "-1",
                                         "0.5",
                                         "true",
                                         "\"\"",
                                         "[]",
                                         "[null,7]",
                                         "{}",
                                         "{\"a\":[]}",
                                         "9223372036854775807",
                                         "-9223372036854775807",
                                         "\"18446744073709551615\""};
    const str_t long_text = str_printf(&own_task.arena, "%300s", "字");
    const uint64_t choice = chance_below(COUNT_OF(values) + 1);

    return choice < COUNT_OF(values) ? json_tokener_parse(values[choice])
                                     : json_object_new_string(long_text.ptr);
}

static void mangle(json_object *tree)
{
    for (size_t i = 0; i < vendor_length(tree); i++) {
        mangle(json_object_array_get_idx(tree, i));
    }
    if (!json_object_is_type(tree, json_type_object)) {
        return;
    }
    json_object_object_foreach(tree, name, value)
    {
        if (chance_below(5) == 0) {
            json_object_object_add(tree, name, odd_value());
        } else {
            mangle(value);
        }
    }
}

/* Some vendor's reply with a few values of the wrong kind, and now and then cut short. */
static str_t odd_body(void)
{
    json_object *tree = vendor_parse(&own_task, str_from(samples[chance_below(COUNT_OF(samples))]));

    mangle(tree);

    str_t body = json_compact(tree);

    body.len = chance_below(10) == 0 ? chance_below(body.len) : body.len;
    return body;
}

static void assert_sound(const verdict_t *verdict)
{
    assert_true(verdict->reason.len <= VERDICT_MAX_REASON);
    assert_true(verdict->kind == VERDICT_ACCEPTED || verdict->reason.len > 0);
    assert_in_range(verdict->retry_after, 0, DAY);
    assert_true(verdict->dead_since >= 0);
}

static void read_as_batch(const provider_t *provider, const client_reply_t *reply)
{
    const vendor_t *vendor = vendor_of(provider);
    verdict_t verdicts[2] = {};
    const exchange_t exchange = {
        .task = &own_task,
        .account = &(account_t){.provider = provider},
        .message = &(rendered_t){.job = 1},
        .recipients = (recipient_t[]){{.token = STR("a")}, {.token = STR("b")}},
        .count = COUNT_OF(verdicts),
        .memory = arena_zeroed(&own_task.arena, 1, vendor->memory_size),
        .ticket = &(buf_t){.arena = &own_task.arena},
        .verdicts = verdicts,
    };

    vendor->read_reply(&exchange, reply);
    assert_sound(&verdicts[0]);
    assert_sound(&verdicts[1]);
}

TEST(any_reply_yields_sound_verdicts)
{
    static const uint16_t statuses[] = {200, 200, 400, 401, 410, 429, 500};

    for (size_t round = 0; round < 20000; round++) {
        const provider_t provider = {.type = round % PROVIDER_TYPES};
        const vendor_t *vendor = vendor_of(&provider);
        const client_reply_t reply = {.status = statuses[chance_below(COUNT_OF(statuses))],
                                      .body = odd_body()};
        verdict_t verdict = {.status = reply.status};
        grant_t grant = {.text = {.arena = &own_task.arena}};

        if (vendor->read_failure != nullptr) {
            vendor->read_failure(&own_task, &(rendered_t){}, reply.body, &verdict);
            assert_sound(&verdict);
        } else {
            read_as_batch(&provider, &reply);
        }
        if (vendor->read_grant != nullptr) {
            verdict = vendor->read_grant(&own_task, &reply, &grant);
            assert_sound(&verdict);
            assert_true(grant.lifetime <= DAY);
        }
        task_reset(&own_task);
    }
}

TEST(no_receipt_is_dated_in_the_future)
{
    const provider_t provider = {.type = PROVIDER_XIAOMI, .callback_secret = SECRET};
    size_t receipts = 0;

    for (size_t round = 0; round < 5000; round++) {
        callback_t callback = {.secret = STR(SECRET),
                               .body = str_printf(&own_task.arena, "data=%s", odd_body().ptr)};
        const bool read = callback_read(&own_task, &provider, &callback);

        for (size_t i = 0; read && i < callback.count; i++, receipts++) {
            assert_in_range(callback.receipts[i].time, 1, clock_now());
        }
        task_reset(&own_task);
    }
    assert_true(receipts > 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(any_reply_yields_sound_verdicts),
        CASE(no_receipt_is_dated_in_the_future),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
