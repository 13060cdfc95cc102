#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "monitor/alerts.h"
#include "monitor/board.h"
#include "monitor/crowd.h"
#include "monitor/front.h"

static alerts_t alerts;
static alert_rule_t rule;
static settings_instance_t rules = {.name = "slow", .values = &rule};
static usec_t now;

static void begin(usec_t fire_after, usec_t recover_after, usec_t repeat)
{
    alerts = (alerts_t){};
    now = 0;
    rule = (alert_rule_t){.figure = FIGURE_READ_MS,
                          .above = 100,
                          .below = -1,
                          .fire_after = fire_after,
                          .recover_after = recover_after,
                          .repeat = repeat,
                          .enabled = true};
}

/* Judges once a second. Returns the number of notices so far. */
static uint64_t hold(double value, int seconds)
{
    const reading_t reading = {FIGURE_READ_MS, "", value};

    for (int i = 0; i < seconds; i++) {
        now += SECOND;
        alerts_judge(&alerts, &rules, (readings_t){&reading, value >= 0}, (moment_t){now, now});
    }
    return alerts.notice_count;
}

static void a_rule_fires_after_its_time_reminds_and_recovers(void **)
{
    begin(30 * SECOND, 10 * SECOND, HOUR);

    assert_int_equal(hold(101, 30), 0);
    assert_int_equal(hold(100, 1), 0);
    assert_int_equal(hold(500, 30), 0);
    assert_int_equal(hold(500, 1), 1);
    assert_int_equal(hold(500, 3599), 1);
    assert_int_equal(hold(500, 1), 2);
    assert_int_equal(hold(-1, 9), 2);
    assert_int_equal(hold(-1, 1), 3);
    assert_int_equal(alerts.notices[1].ended_at, 0);
    assert_int_equal(alerts.notices[2].ended_at, now);
    assert_int_equal(alerts.notices[2].since, 62 * SECOND);
}

static void a_floor_needs_a_reading_and_a_rule_can_be_off(void **)
{
    begin(0, 0, 0);
    rule.below = 10;

    assert_int_equal(hold(-1, 5), 0);
    assert_int_equal(hold(9, 1), 1);
    rule.enabled = false;
    assert_int_equal(hold(9, 5), 2);
}

static void no_pattern_of_flapping_floods_or_goes_untold(void **)
{
    for (unsigned seed = 1; seed <= 50; seed++) {
        unsigned random = seed;

        begin(0, SECOND, 0);
        while (now < HOUR) {
            assert_true(hold(500, 1 + rand_r(&random) % 5) % 2 == 1);
            hold(1, 1 + rand_r(&random) % (int)(seed * 4));
        }
        assert_in_range(alerts.notice_count, 1, 20);
        assert_true(hold(1, 601) % 2 == 0);
        for (uint64_t i = 0; i < alerts.notice_count; i++) {
            assert_int_equal(alerts.notices[i].ended_at != 0, i % 2);
        }

        /* After a quiet spell it is as quick as at first. */
        const uint64_t told = hold(1, 601);

        hold(500, 1);
        assert_int_equal(hold(1, 1), told + 2);
    }
}

static void the_crowd_is_counted_at_any_size_and_forgets(void **)
{
    crowd_t *crowd = heap_zeroed(1, sizeof(*crowd));
    uint64_t users = 0;

    assert_int_equal(crowd_count(crowd, 1), 0);
    for (uint64_t size = 3; size < 3000000; size = size * 3 / 2) {
        while (users < size) {
            crowd_add(crowd, ++users, 10);
            crowd_add(crowd, users / 2 + 1, 10);
        }
        assert_in_range(crowd_count(crowd, 10), size - size / 16, size + size / 16);
    }

    crowd_add(crowd, 7, 11);
    assert_int_equal(crowd_count(crowd, 11), 1);
    free(crowd);
}

static void a_board_passes_over_a_spoiled_copy(void **)
{
    board_t board = {};
    uint64_t copies[BOARD_COPIES] = {};
    uint64_t read = 1;

    board_read(&board, copies, &read, sizeof(read));
    assert_int_equal(read, 0);
    for (uint64_t value = 1; value <= 10; value++) {
        board_post(&board, copies, &value, sizeof(value));
    }
    copies[board.posted % BOARD_COPIES]++;
    board_read(&board, copies, &read, sizeof(read));
    assert_int_equal(read, 9);
}

static void an_nginx_that_was_never_seen_falls_due_too(void **)
{
    _Atomic usec_t due_by = 0;

    front_probe("no/such.sock", &due_by);
    assert_in_range(due_by, clock_steady() + 1, clock_steady() + MINUTE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rule_fires_after_its_time_reminds_and_recovers),
        cmocka_unit_test(a_floor_needs_a_reading_and_a_rule_can_be_off),
        cmocka_unit_test(no_pattern_of_flapping_floods_or_goes_untold),
        cmocka_unit_test(the_crowd_is_counted_at_any_size_and_forgets),
        cmocka_unit_test(a_board_passes_over_a_spoiled_copy),
        cmocka_unit_test(an_nginx_that_was_never_seen_falls_due_too),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
