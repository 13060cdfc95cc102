#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "push/sender/quota.h"

constexpr int SECONDS = 100;

/* What each lane gets in a second, when those with a bit in `greedy` ask for all there is. */
static void assert_shares(int64_t quota, unsigned greedy, size_t normal, size_t urgent, size_t bulk)
{
    static usec_t now = HOUR;
    const provider_t provider = {.quota = quota};
    const size_t expected[LANES] = {
        [LANE_NORMAL] = normal, [LANE_URGENT] = urgent, [LANE_BULK] = bulk};
    size_t taken[LANES] = {};

    for (const usec_t end = now + SECONDS * SECOND; now < end; now += 3 * MILLISECOND) {
        const size_t lane = str_hash(STR_OF(now), 0) % LANES;

        if (greedy & 1U << lane) {
            taken[lane] += quota_take(&provider, (lane_kind_t)lane, SIZE_MAX, now);
        }
    }
    for (size_t lane = 0; lane < LANES; lane++) {
        const size_t slack = (size_t)quota * SECONDS / 50 + 2;

        assert_in_range(taken[lane] + slack, expected[lane] * SECONDS,
                        expected[lane] * SECONDS + 2 * slack);
    }
}

static void lanes_share_a_quota_and_urgent_has_a_reserve(void **)
{
    assert_shares(1000, 1U << LANE_BULK, 0, 0, 800);
    assert_shares(1000, 1U << LANE_BULK | 1U << LANE_NORMAL, 400, 0, 400);
    assert_shares(1000, 1U << LANE_URGENT, 0, 1000, 0);
    assert_shares(5, 1U << LANE_NORMAL, 4, 0, 0);
}

static void an_urgent_push_finds_quota_beside_a_greedy_lane(void **)
{
    const provider_t provider = {.index = 1, .quota = 1000};

    for (usec_t now = HOUR; now < HOUR + MINUTE; now += 10 * MILLISECOND) {
        quota_take(&provider, LANE_BULK, SIZE_MAX, now);
        assert_int_equal(quota_take(&provider, LANE_URGENT, 2, now), 2);
    }
}

static void senders_split_a_quota(void **)
{
    quota_set_senders(4);
    assert_shares(1000, 1U << LANE_URGENT, 0, 250, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lanes_share_a_quota_and_urgent_has_a_reserve),
        cmocka_unit_test(an_urgent_push_finds_quota_beside_a_greedy_lane),
        cmocka_unit_test(senders_split_a_quota),
    };

    push_settings.urgent_share = 20;
    quota_start();
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
