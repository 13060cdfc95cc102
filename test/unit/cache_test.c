#include "support.h"

#include "cache/local.h"
#include "cache/settings.h"
#include "cache/slot.h"

static record_t record_of(uint64_t id, uint64_t position, str_t value)
{
    return (record_t){
        .key = {str_hash(STR_OF(id), 0), id, 0}, .position = position, .value = value};
}

static bool get(uint64_t id, uint64_t needs, usec_t now, bool may_lag, record_t *found)
{
    *found = (record_t){.key = record_of(id, 0, STR("")).key, .needs = needs};
    return local_get(&own_task.arena, found, now, may_lag);
}

static void put(uint64_t id, uint64_t position, str_t value, usec_t now)
{
    const record_t record = record_of(id, position, value);

    local_put(&record, now, position);
}

TEST(a_record_with_any_bit_changed_is_a_miss)
{
    const record_t stored = record_of(1, 10, STR("value"));
    record_t wanted = {.key = stored.key, .needs = 10};
    buf_t encoded = {.arena = &own_task.arena};

    record_encode(&encoded, &stored, 3);
    for (size_t bit = 0; bit < encoded.len * 8; bit++) {
        encoded.ptr[bit / 8] ^= (char)(1 << bit % 8);
        assert_false(record_decode(buf_str(&encoded), 3, &wanted));
        encoded.ptr[bit / 8] ^= (char)(1 << bit % 8);
        assert_false(record_decode((str_t){encoded.ptr, bit / 8}, 3, &wanted));
    }

    assert_false(record_decode(buf_str(&encoded), 4, &wanted));
    assert_false(record_decode(buf_str(&encoded), 3, &(record_t){.key = stored.key, .needs = 11}));
    assert_false(record_decode(buf_str(&encoded), 3, &(record_t){.key = {stored.key.hash, 2, 0}}));
    assert_true(record_decode(buf_str(&encoded), 3, &wanted));
    assert_text(wanted.value, "value");
}

TEST(a_slow_loader_does_not_replace_a_newer_value)
{
    record_t found;

    put(1, 20, STR("new"), 0);
    put(1, 10, STR("old"), 0);

    assert_true(get(1, 0, 0, false, &found));
    assert_text(found.value, "new");
    assert_false(get(1, 21, 0, false, &found));
    assert_false(get(1, 0, HOUR, false, &found));
}

TEST(only_a_count_that_keeps_changing_lags_and_not_for_a_second)
{
    record_t found;

    for (uint64_t round = 1; round <= 200; round++) {
        put(2, round, STR("changing"), 0);
        put(3, 1, STR("reloaded"), 0);
    }

    assert_true(get(2, 201, 1, true, &found));
    assert_false(get(2, 201, 1, false, &found));
    assert_false(get(2, 201, SECOND, true, &found));
    assert_false(get(3, 201, 1, true, &found));
}

TEST(the_tier_stays_within_its_size_and_spares_what_is_used)
{
    static const char bytes[200] = {};
    size_t held = 0;
    record_t found;

    put(4, 1, STR("in use"), 0);
    for (uint64_t id = 100; id < 30000; id++) {
        put(id, 1, STR_OF(bytes), 0);
        assert_true(get(4, 0, 0, false, &found));
    }
    for (uint64_t id = 100; id < 30000; id++) {
        held += get(id, 0, 0, false, &found) ? found.value.len : 0;
    }
    assert_in_range(held, MIB / 2, MIB);
}

TEST(a_hit_renews_a_fresh_entry_and_no_other)
{
    record_t fresh = {.key = record_of(6, 0, STR("")).key, .needs = 10, .renewal = 30};
    record_t outdated = {.key = fresh.key, .needs = 31, .renewal = 50};
    record_t found;

    put(6, 10, STR("value"), 0);
    assert_true(local_get(&own_task.arena, &fresh, 0, false));
    assert_false(local_get(&own_task.arena, &outdated, 0, false));

    assert_true(get(6, 30, 0, false, &found));
    assert_false(get(6, 31, 0, false, &found));
}

TEST(a_slot_never_forgets_a_write_and_blames_only_its_key_for_the_newest)
{
    enum {
        KEYS = 5
    };
    uint64_t written[KEYS] = {};
    slot_t slot = {};

    for (uint64_t round = 100; round < 100000; round++) {
        const uint64_t key = chance_below(KEYS);
        const uint64_t position = round - chance_below(8); /* writers settle out of order */

        slot_note_write(&slot, key << 60, position);
        written[key] = MAX(written[key], position);
        for (uint64_t each = 0; each < KEYS; each++) {
            assert_in_range(slot_last_write(&slot, each << 60), written[each], round);
        }
    }

    for (uint64_t position = 200000; position < 200010; position++) {
        slot_note_write(&slot, position % SLOT_WAYS << 60, position);
    }
    assert_true(slot_last_write(&slot, (uint64_t)SLOT_WAYS << 60) < 100000);
}

TEST(a_claim_keeps_out_only_its_own_key)
{
    const uint64_t neighbour = 5 + ((uint64_t)1 << 40);

    assert_true(local_claim(5) && !local_claim(5) && local_claim(neighbour));
    local_release(neighbour);
    assert_false(local_claim(5));
    local_release(5);
    assert_true(local_claim(5));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(a_record_with_any_bit_changed_is_a_miss),
        CASE(a_slow_loader_does_not_replace_a_newer_value),
        CASE(only_a_count_that_keeps_changing_lags_and_not_for_a_second),
        CASE(the_tier_stays_within_its_size_and_spares_what_is_used),
        CASE(a_hit_renews_a_fresh_entry_and_no_other),
        CASE(a_slot_never_forgets_a_write_and_blames_only_its_key_for_the_newest),
        CASE(a_claim_keeps_out_only_its_own_key),
    };

    cache_settings.ttl = HOUR;
    local_open(MIB);
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
