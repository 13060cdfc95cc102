#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "import/date.h"

static void assert_reads(const char *text, date_order_t order, const char *expected)
{
    usec_t wanted = 0;
    usec_t time = 0;
    const char *reason = date_read(text, order, &time);

    assert_true(clock_parse(str_from(expected), &wanted));
    if (reason != nullptr || time != wanted) {
        fail_msg("%s: %s", text, reason != nullptr ? reason : "read as another time");
    }
}

static void assert_refused(const char *text, date_order_t order, const char *cause)
{
    usec_t time = 0;
    const char *reason = date_read(text, order, &time);

    if (reason == nullptr || strstr(reason, cause) == nullptr) {
        fail_msg("%s: %s", text, reason != nullptr ? reason : "was read");
    }
}

static void spellings_of_one_day_agree(void **)
{
    static const char *const spellings[] = {
        "2024-03-25",
        "2024/3/25",
        "20240325",
        "25/03/2024",
        "3/25/2024",
        "25.03.2024",
        "25-03-2024",
        "25 Mar 2024",
        "25-MAR-24",
        "March 25, 2024",
        "Monday, March 25, 2024",
        "2024年3月25日",
        "1711324800",
        "1711324800000",
        "1711324800000000",
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_reads(spellings[i], DATES_UNSAID, "2024-03-25T00:00:00Z");
    }
}

static void spellings_of_one_instant_agree(void **)
{
    static const char *const spellings[] = {
        "2024-03-25 14:30:00",     "2024-03-25 14:30",          "2024-03-25T14:30:00.000",
        "2024-03-25 16:30:00+02",  "2024-03-25 09:00:00 -0530", "2024-03-25 14:30:00 UTC",
        "3/25/2024 2:30 PM",       "25.03.2024, 14:30:00",      "Mon, 25 Mar 2024 14:30:00 GMT",
        "Mar 25, 2024 2:30:00 pm",
    };

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        assert_reads(spellings[i], DATES_UNSAID, "2024-03-25T14:30:00Z");
    }
    assert_reads("2024-03-25 12:05 AM", DATES_UNSAID, "2024-03-25T00:05:00Z");
    assert_reads("2024-03-25 14:30:00.25", DATES_UNSAID, "2024-03-25T14:30:00.25Z");
}

static void an_ambiguous_date_needs_its_order(void **)
{
    assert_refused("01/02/2024", DATES_UNSAID, "ambiguous");
    assert_refused("25/03/24", DATES_UNSAID, "ambiguous");
    assert_refused("10-11-12", DATES_UNSAID, "ambiguous");
    assert_reads("02/02/2024", DATES_UNSAID, "2024-02-02T00:00:00Z");
    assert_reads("01/02/2024", DATES_DAY_FIRST, "2024-02-01T00:00:00Z");
    assert_reads("1/2/24 9:05", DATES_MONTH_FIRST, "2024-01-02T09:05:00Z");
    assert_refused("25/03/2024", DATES_MONTH_FIRST, "01/31/2030");
}

static void what_is_no_time_is_refused(void **)
{
    static const char *const texts[] = {
        "2023-02-29",
        "2024-13-01",
        "1969-12-31",
        "45376",
        "2024",
        "2024-03-25 25:00",
        "2024-03-25 14:30 CST",
        "2024-03-25x",
        "2024-03-251",
        "202403251430",
        "soon",
        "",
    };

    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        assert_refused(texts[i], DATES_UNSAID, "is not a time");
    }
}

static void assert_right_or_ambiguous(const char *text, time_t second)
{
    usec_t time = 0;
    const char *reason = date_read(text, DATES_UNSAID, &time);

    if (reason != nullptr ? strstr(reason, "ambiguous") == nullptr : time != second * SECOND) {
        fail_msg("%s was misread", text);
    }
}

static void no_time_is_ever_misread(void **)
{
    unsigned seed = 1;

    for (int round = 0; round < 3000; round++) {
        const time_t second = rand_r(&seed);
        char texts[256];
        struct tm fields;

        strftime(texts, sizeof(texts),
                 "%d/%m/%Y %T|%m/%d/%Y %r|%d.%m.%Y %T|%F %T|%e %B %Y %T|%b %d, %Y %r|%m-%d-%Y %T",
                 gmtime_r(&second, &fields));
        for (char *rest = texts; rest != nullptr;) {
            assert_right_or_ambiguous(strsep(&rest, "|"), second);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_one_day_agree),
        cmocka_unit_test(spellings_of_one_instant_agree),
        cmocka_unit_test(an_ambiguous_date_needs_its_order),
        cmocka_unit_test(what_is_no_time_is_refused),
        cmocka_unit_test(no_time_is_ever_misread),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
