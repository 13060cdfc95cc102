#include "support.h"

#include "base/text.h"
#include "http/input.h"
#include "push/provider/vendor.h"

TEST(a_locale_takes_the_closest_translation)
{
    static const char *const cases[][2] = {
        {"zh_TW", "zh-Hant"},
        {"zh-Hant-HK", "zh_HK"},
        {"zh_CN_#Hans", "zh"},
        {"zh-HK-Hans", "zh"},
        {"zh", "zh"},
        {"zh-Hans-HK", "zh"},
        {"pt_BR.UTF-8", "pt-BR"},
        {"PT-br", "pt-BR"},
        {"pt-AO", "pt"},
        {"es-419", "es-MX"},
        {"en-US", nullptr},
        {"", nullptr},
        {"ptx", nullptr},
        {"pt-u-nu-br", "pt"},
    };
    const message_t *message =
        input_from_json(&own_task, &message_shape,
                        STR("{\"translations\":{\"pt-BR\":{},\"zh\":{},\"zh_HK\":{},\"pt\":{},"
                            "\"zh-Hant\":{},\"es-MX\":{}}}"));

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t variant = message_variant(message, str_from(cases[i][0]));

        assert_string_equal(variant > 0 ? message->translations.items[variant - 1].key.ptr : "-",
                            cases[i][1] != nullptr ? cases[i][1] : "-");
    }
}

TEST(a_stored_message_reads_back_the_same)
{
    const str_t json = STR(
        "{\"title\":\"a\\\"b\",\"body\":\"🎧\",\"image\":\"https://a/b\",\"data\":{\"n\":[1,null]},"
        "\"sound\":\"s\",\"badge\":0,\"collapse_key\":\"k\",\"silent\":false,\"translations\":"
        "{\"de\":{\"body\":\"x\"},\"fr\":{}},\"overrides\":{\"apns\":{\"payload\":null}}}");
    buf_t out = {.arena = &own_task.arena};

    message_emit(&out, nullptr, input_from_json(&own_task, &message_shape, json));
    assert_string_equal(buf_text(&out), json.ptr);
}

TEST(tokens_have_one_form)
{
    static const struct {
        provider_type_t type;
        const char *given;
        const char *normal; /* Null if it is refused */
    } cases[] = {
        {PROVIDER_APNS, "<0A1B 2c3d>", "0a1b2c3d"},
        {PROVIDER_APNS, "0a/../x", nullptr},
        {PROVIDER_APNS, "<>", nullptr},
        {PROVIDER_XIAOMI, " Ab+/c==\n", "Ab+/c=="},
        {PROVIDER_XIAOMI, "a,b", nullptr},
        {PROVIDER_FCM, "a\",\"topic\":\"b", nullptr},
        {PROVIDER_FCM, "é", nullptr},
        {PROVIDER_HUAWEI, "", nullptr},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        str_t token = str_from(cases[i].given);
        const char *form =
            provider_normalize_token(&own_task.arena, &(provider_t){.type = cases[i].type}, &token);

        assert_true(cases[i].normal != nullptr ? form == nullptr && str_is(token, cases[i].normal)
                                               : form != nullptr);
    }
}

static str_t random_text(void)
{
    static const char *const pieces[] = {"a", " ", "\"", "\\", "\n", "&",
                                         "%", "+", "字", "🎧", "}"};
    buf_t text = {.arena = &own_task.arena};

    for (uint64_t left = chance_below(300); left > 0; left--) {
        buf_add_text(&text, pieces[chance_below(COUNT_OF(pieces))]);
    }
    return buf_str(&text);
}

/* What follows a rendered head to make it a whole request. */
static const char *const endings[PROVIDER_TYPES] = {
    [PROVIDER_APNS] = "",      [PROVIDER_FCM] = "\"token\":\"t\"}}", [PROVIDER_GETUI] = "id\"}",
    [PROVIDER_JPUSH] = "[]}}", [PROVIDER_HUAWEI] = "[]}}",           [PROVIDER_WEBHOOK] = "]}",
};

TEST(any_text_renders_as_a_well_formed_request)
{
    for (uint64_t job = 0; job < 2000; job++) {
        const provider_type_t type = job % PROVIDER_TYPES;
        const provider_t provider = {.name = "p", .type_name = "p", .type = type, .topic = "t"};
        const message_t message = {.title = {true, .text = random_text()},
                                   .body = {true, .text = random_text()},
                                   .badge = {true}};
        const envelope_t envelope = {.job = job + 1, .expires_at = clock_now() + HOUR};
        const str_t head = message_render(&own_task.arena, &message, 0, &envelope, &provider)->head;

        if (type == PROVIDER_XIAOMI) {
            assert_true(text_length(head) == (ptrdiff_t)head.len && !str_contains(head, STR("+")));
        } else {
            assert_non_null(vendor_parse(
                &own_task, str_printf(&own_task.arena, "%.*s%s", STR_ARG(head), endings[type])));
        }
        task_reset(&own_task);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_locale_takes_the_closest_translation),
        CASE(a_stored_message_reads_back_the_same),
        CASE(tokens_have_one_form),
        CASE(any_text_renders_as_a_well_formed_request),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
