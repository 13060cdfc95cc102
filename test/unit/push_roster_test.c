#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "push/roster.h"

constexpr int COUNT = 5000;

static uint64_t random_of(uint64_t seed, uint64_t number)
{
    return str_hash(STR_OF(number), seed);
}

/* The tag is the entry's number, from which the rest can be worked out again. */
static void make(uint64_t seed, uint32_t number, note_t *note, roster_entry_t *entry)
{
    static const char *const words[] = {"", "apns", "Unregistered"};
    const uint64_t bits = random_of(seed, number);

    *note = (note_t){.reason = (reason_t)(bits % 3),
                     .charged_day = (uint32_t)(bits >> 8 & 1) * 20000,
                     .status = (uint16_t)((bits >> 9 & 1) * 410),
                     .provider = str_from(words[(bits >> 10) % 3]),
                     .detail = str_from(words[(bits >> 20) % 3])};
    *entry = (roster_entry_t){bits >> (bits >> 30) % 64, number, str_from(words[(bits >> 40) % 3])};
}

static str_t pack_random(arena_t *arena, uint64_t seed, uint32_t count)
{
    roster_t roster = {.groups.arena = arena};

    for (uint32_t number = 0; number < count; number++) {
        note_t note;
        roster_entry_t entry;

        make(seed, number, &note, &entry);
        roster_add(&roster, &note, &entry);
    }
    return roster_pack(&roster);
}

static void any_entries_come_back_once_with_their_notes(void **)
{
    for (uint64_t seed = 0; seed < 20; seed++) {
        const uint32_t count = (uint32_t)(seed * seed * 3);
        arena_t arena = {};
        bool *seen = ARENA_NEW(&arena, bool, count);
        roster_reader_t reader = {.rest.rest = pack_random(&arena, seed, count)};
        size_t read = 0;

        for (; roster_next(&reader); read++) {
            note_t note;
            roster_entry_t entry;

            assert_true(reader.entry.tag < count && !seen[reader.entry.tag]);
            seen[reader.entry.tag] = true;
            make(seed, reader.entry.tag, &note, &entry);
            assert_true(reader.entry.owner == entry.owner &&
                        str_equal(reader.entry.name, entry.name));
            assert_true(reader.note.reason == note.reason && reader.note.status == note.status &&
                        reader.note.charged_day == note.charged_day);
            assert_true(str_equal(reader.note.provider, note.provider) &&
                        str_equal(reader.note.detail, note.detail));
        }
        assert_int_equal(read, count);
        arena_free(&arena);
    }
}

static void dense_owners_cost_five_bytes_each(void **)
{
    arena_t arena = {};
    roster_t roster = {.groups.arena = &arena};

    for (uint64_t i = 0; i < COUNT; i++) {
        const note_t note = {.reason = i % 10 ? REASON_ACCEPTED : REASON_SWITCH_OFF};

        roster_add(
            &roster, &note,
            &(roster_entry_t){.owner = ((uint64_t)1 << 50) + i, .tag = (uint32_t)random_of(0, i)});
    }
    assert_in_range(roster_pack(&roster).len, 5 * COUNT, 5 * COUNT + 50);
    arena_free(&arena);
}

static void spoiled_bytes_are_never_read_past_their_end(void **)
{
    for (uint64_t seed = 0; seed < 2000; seed++) {
        arena_t arena = {};
        const str_t packed = pack_random(&arena, seed, 10);
        const size_t len = 1 + random_of(seed, 100) % packed.len;
        char *bytes = arena_copy(&arena, packed.ptr, len);
        size_t read = 0;

        bytes[random_of(seed, 101) % len] = (char)random_of(seed, 102);
        for (roster_reader_t reader = {.rest.rest = {bytes, len}}; roster_next(&reader); read++) {
            assert_true(reader.note.reason < REASON_COUNT);
        }
        assert_true(read <= len / 5);
        arena_free(&arena);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_entries_come_back_once_with_their_notes),
        cmocka_unit_test(dense_owners_cost_five_bytes_each),
        cmocka_unit_test(spoiled_bytes_are_never_read_past_their_end),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
