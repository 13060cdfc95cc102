#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/str.h"
#include "store/lag.h"

constexpr int TICKS = 3000;

static uint64_t below(uint64_t *seed, uint64_t bound)
{
    *seed = str_hash(STR_OF(*seed), 0);
    return *seed % bound;
}

/* The replica copies the primary as of some tick. It stalls for long, and sometimes goes back. */
static void a_replica_is_never_taken_for_fresher_than_it_is(void **)
{
    for (uint64_t run = 1; run <= 50; run++) {
        uint64_t seed = run;
        uint64_t beat_at[TICKS] = {};
        size_t copied = 0;
        lag_t lag = {};

        for (size_t now = 1; now < TICKS; now++) {
            beat_at[now] = beat_at[now - 1] + below(&seed, 2);
            if (below(&seed, 500) == 0) {
                copied = below(&seed, copied + 1);
            } else if (below(&seed, run * 10) == 0) {
                copied += below(&seed, now - copied + 1);
            }

            lag_note_replica(&lag, beat_at[copied]);
            lag_note_primary(&lag, (lag_sample_t){beat_at[now], (usec_t)now});
            assert_true(lag.fresh_as_of <= (usec_t)copied);
            assert_true(lag_known(&lag, (usec_t)now) <= (usec_t)(now - copied));
        }

        lag_note_replica(&lag, beat_at[TICKS - 1] + 1);
        assert_int_equal(lag.fresh_as_of, TICKS - 1);
    }
}

static void one_that_kept_lost_commits_stays_unknown_as_the_primary_passes_it(void **)
{
    lag_t lag = {};

    lag_note_primary(&lag, (lag_sample_t){.beat = 99, .asked_at = 1});
    lag_note_replica(&lag, 100);
    assert_int_equal(lag.fresh_as_of, 1);

    for (uint64_t beat = 90; beat < 110; beat++) {
        lag_note_replica(&lag, 100);
        lag_note_primary(&lag, (lag_sample_t){beat, (usec_t)beat});
        assert_int_equal(lag.fresh_as_of, 0);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_replica_is_never_taken_for_fresher_than_it_is),
        cmocka_unit_test(one_that_kept_lost_commits_stays_unknown_as_the_primary_passes_it),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
