#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "push/device/trait.h"
#include "push/quiet.h"
#include "push/zone.h"

static arena_t arena;

static uint64_t random_of(uint64_t seed, uint64_t number)
{
    return str_hash(STR_OF(number), seed);
}

static str_t key_of(const char *version)
{
    return trait_version_key(&arena, str_from(version));
}

static int sign(int64_t number)
{
    return (number > 0) - (number < 0);
}

static str_t random_version(uint64_t seed, int64_t parts[4])
{
    static const int64_t values[] = {0, 0, 1, 9, 10, 256, 20270102};
    buf_t text = {.arena = &arena};

    for (uint64_t i = 0; i <= random_of(seed, 9) % 4; i++) {
        parts[i] = values[random_of(seed, i) % COUNT_OF(values)];
        buf_add_text(&text, i > 0 ? "." : "");
        buf_add_i64(&text, parts[i]);
    }
    return trait_version_key(&arena, buf_str(&text));
}

static void keys_sort_as_their_versions_do(void **)
{
    for (uint64_t seed = 0; seed < 5000; seed++) {
        int64_t a[4] = {};
        int64_t b[4] = {};
        const int order = str_compare(random_version(2 * seed, a), random_version(2 * seed + 1, b));
        size_t at = 0;

        while (at < 3 && a[at] == b[at]) {
            at++;
        }
        assert_int_equal(sign(order), sign(a[at] - b[at]));
        arena_reset(&arena);
    }
}

static void decorations_are_passed_over_and_junk_has_no_key(void **)
{
    static const char *const same[] = {"v6.3", "6.3.0", "6.03", "6.3-beta", "6.3 (412)", " 6.3+7"};
    static const char *const junk[] = {"",   "junk", "6.x",        "6..3",         "6.",
                                       ".6", "-1",   "4294967296", "1.2.3.4.5.6.7"};

    for (size_t i = 0; i < COUNT_OF(same); i++) {
        assert_true(str_equal(key_of(same[i]), key_of("6.3")));
    }
    for (size_t i = 0; i < COUNT_OF(junk); i++) {
        assert_int_equal(key_of(junk[i]).len, 0);
    }
}

static void locales_take_one_form(void **)
{
    static const char *const pairs[][2] = {{"EN", "en"},
                                           {"en_us.UTF-8", "en-US"},
                                           {"zh_HK_#Hans", "zh-HK-Hans"},
                                           {"sr_RS_#Latn_u-fw-mon", "sr-RS-Latn"},
                                           {"en_US_#u-fw-mon", "en-US"},
                                           {"zh-hant-tw", "zh-Hant-TW"},
                                           {"es-419", "es-419"},
                                           {"en_GB@rg=uszzzz", "en-GB"}};

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_null(trait_locale_check(str_from(pairs[i][0])));
        assert_true(str_is(trait_locale(&arena, str_from(pairs[i][0])), pairs[i][1]));
    }
}

static void quiet_hours_end_at_the_first_minute_outside_them(void **)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        const usec_t from = (usec_t)(random_of(seed, 0) % 48) * 30 * MINUTE;
        const usec_t until = (usec_t)(random_of(seed, 1) % 48) * 30 * MINUTE;
        const usec_t wall = 20000 * DAY + (usec_t)(random_of(seed, 2) % 96) * 15 * MINUTE;
        usec_t end = wall;

        while (from <= until ? end % DAY >= from && end % DAY < until
                             : end % DAY >= from || end % DAY < until) {
            end += MINUTE;
        }
        assert_int_equal(quiet_end((quiet_t){from, until}, wall), end);
    }
    assert_null(quiet_check(STR("22:00-08:30")));
    assert_non_null(quiet_check(STR("24:00-08:00")));
    assert_non_null(quiet_check(STR("22:00")));
}

static void assert_instant(const char *zone, const char *wall, const char *expected)
{
    usec_t reading = 0;
    usec_t instant = 0;

    assert_true(clock_parse(str_from(wall), &reading) && clock_parse(str_from(expected), &instant));
    assert_non_null(zone_find(str_from(zone)));
    assert_int_equal(zone_instant(zone_find(str_from(zone)), reading), instant);
}

static void wall_times_become_instants_across_clock_changes(void **)
{
    assert_instant("Asia/Kolkata", "2024-03-10T09:00:00Z", "2024-03-10T03:30:00Z");
    assert_instant("GMT+08:00", "2024-03-10T09:00:00Z", "2024-03-10T01:00:00Z");
    assert_instant("America/New_York", "2024-03-10T09:00:00Z", "2024-03-10T13:00:00Z");
    assert_instant("America/New_York", "2024-03-10T02:30:00Z", "2024-03-10T07:00:00Z");
    assert_instant("America/New_York", "2024-11-03T01:30:00Z", "2024-11-03T05:30:00Z");
    assert_null(zone_find(STR("/etc/localtime")));
    assert_null(zone_find(STR("Asia")));
    assert_null(zone_find(STR("ABC-8")));
}

static int free_arena(void **)
{
    arena_free(&arena);
    return 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_sort_as_their_versions_do),
        cmocka_unit_test(decorations_are_passed_over_and_junk_has_no_key),
        cmocka_unit_test(locales_take_one_form),
        cmocka_unit_test(quiet_hours_end_at_the_first_minute_outside_them),
        cmocka_unit_test(wall_times_become_instants_across_clock_changes),
    };

    return cmocka_run_group_tests(tests, nullptr, free_arena);
}
