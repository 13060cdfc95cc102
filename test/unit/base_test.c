#include "support.h"

#include <pthread.h>
#include <stdio.h>

#include "base/emit.h"
#include "base/encode.h"
#include "base/endpoint.h"
#include "base/host.h"
#include "base/pack.h"
#include "base/ring.h"
#include "base/text.h"
#include "http/json.h"
#include "store/sql.h"

static buf_t new_buf(void)
{
    return (buf_t){.arena = &own_task.arena};
}

TEST(encodings_give_back_their_bytes)
{
    for (int round = 0; round < 2000; round++) {
        const str_t bytes = chance_bytes(40);
        buf_t text[] = {new_buf(), new_buf(), new_buf()};
        buf_t back[] = {new_buf(), new_buf(), new_buf()};

        encode_base64(&text[0], bytes);
        encode_base64url(&text[1], bytes);
        encode_percent(&text[2], bytes);
        assert_true(decode_base64(&back[0], buf_str(&text[0])));
        assert_true(decode_base64(&back[1], buf_str(&text[1])));
        assert_true(decode_percent(&back[2], buf_str(&text[2]), true));
        for (size_t i = 0; i < COUNT_OF(back); i++) {
            assert_true(str_equal(buf_str(&back[i]), bytes));
        }
    }
}

TEST(a_packed_record_that_is_cut_anywhere_is_broken)
{
    for (int round = 0; round < 500; round++) {
        const uint64_t number = chance_below(UINT64_MAX) >> chance_below(64);
        const str_t bytes = chance_bytes(200);
        buf_t packed = new_buf();

        pack_number(&packed, number);
        pack_bytes(&packed, bytes);
        for (size_t len = 0; len <= packed.len; len++) {
            unpack_t in = {.rest = {arena_copy(&own_task.arena, packed.ptr, len), len}};
            const bool same = unpack_number(&in) == number && str_equal(unpack_bytes(&in), bytes);

            assert_true(len == packed.len ? same && !in.broken : in.broken);
        }
    }
}

TEST(times_survive_formatting_to_the_millisecond)
{
    for (int round = 0; round < 5000; round++) {
        const usec_t time = (usec_t)chance_below(253402300800 * SECOND);
        buf_t text = new_buf();
        usec_t back = 0;

        clock_format(&text, time);
        assert_true(clock_parse(buf_str(&text), &back));
        assert_int_equal(back, time - time % MILLISECOND);
    }
}

TEST(times_take_offsets_and_refuse_what_is_no_date)
{
    static const char *const wrong[] = {
        "2023-02-29T00:00:00Z",  "2024-00-10T00:00:00Z", "2024-01-00T00:00:00Z",
        "2024-01-01T24:00:00Z",  "2024-01-01T00:00:00",  "2024-01-01T00:00:00.Z",
        "2024-01-01T00:00:00Z ", "1969-12-31T23:59:59Z",
    };
    usec_t time = 0;

    assert_true(clock_parse(STR("1970-01-02T05:30:00.25+05:30"), &time));
    assert_int_equal(time, DAY + 250 * MILLISECOND);
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(clock_parse(str_from(wrong[i]), &time));
    }
}

TEST(numbers_are_refused_just_past_their_range)
{
    int64_t number = 0;

    assert_true(str_to_i64(STR("-9223372036854775808"), &number) && number == INT64_MIN);
    assert_false(str_to_i64(STR("9223372036854775808"), &number));
    assert_true(str_to_u64(STR("18446744073709551615"), &(uint64_t){}));
    assert_false(str_to_u64(STR("18446744073709551616"), &(uint64_t){}));
    assert_false(str_to_u64(STR(""), &(uint64_t){}) || str_to_u64(STR("+1"), &(uint64_t){}));
}

TEST(min_and_max_evaluate_their_arguments_once)
{
    int calls = 0;

    assert_int_equal(MAX(++calls, 0) + MIN(9, MIN(8, 7)), 8);
    assert_int_equal(calls, 1);
}

TEST(any_bytes_are_emitted_as_json_and_valid_text_unchanged)
{
    size_t valid = 0;

    for (int round = 0; round < 5000; round++) {
        const str_t bytes = chance_bytes(6);
        buf_t out = new_buf();
        json_object *tree = nullptr;

        emit_open(&out, nullptr, '{');
        emit_str(&out, "a", bytes);
        emit_close(&out, '}');
        assert_true(json_parse(&own_task, buf_str(&out), &tree));
        assert_int_equal(str_equal(json_str(json_member(tree, "a")), bytes),
                         text_length(bytes) >= 0);
        valid += text_length(bytes) > 2;
    }
    assert_true(valid > 50);
}

TEST(json_that_the_library_would_change_is_refused)
{
    static const char *const wrong[] = {
        "{'a':1}",
        "{\"a\":-01}",
        "{\"a\":1.}",
        "{\"a\":Infinity}",
        "{\"a\":\"\t\"}",
        "{\"a\":1,}",
        "{\"a\\u0000b\":1}",
        "{\"a\":\"\\udc00\"}",
        "{\"a\":{\"b\":1,\"b\":2}}",
        "{\"a\":-9223372036854775809}",
        "{}{}",
        "{\"a\":/**/1}",
        "{\"a\":TRUE}",
        "{\"a\":\"\xc0\x80\"}",
    };
    static const char right[] =
        "{\"a:\":[-0.10,1E+400,18446744073709551615,\"\\u0000\\\\\",{\"\":null}]}";
    json_object *tree = nullptr;

    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(json_parse(&own_task, str_from(wrong[i]), &tree));
    }
    assert_true(json_parse(&own_task, str_from(right), &tree));
    assert_text(json_compact(tree), right);
}

TEST(a_seal_opens_only_unchanged_and_for_its_purpose)
{
    host_settings.secret = "a secret that is long enough for the setting";
    for (int round = 0; round < 500; round++) {
        const str_t bytes = chance_bytes(30);
        buf_t sealed = new_buf();
        str_t back;

        crypto_seal(&sealed, STR("list"), bytes);
        assert_true(crypto_unseal(&own_task.arena, STR("list"), buf_str(&sealed), &back) &&
                    str_equal(back, bytes));
        assert_false(crypto_unseal(&own_task.arena, STR("other"), buf_str(&sealed), &back));

        /* The last character may have spare bits. */
        sealed.ptr[chance_below(sealed.len - 1)] ^= 1;
        assert_false(crypto_unseal(&own_task.arena, STR("list"), buf_str(&sealed), &back));
    }
}

TEST(a_ring_keeps_order_and_refuses_only_when_full)
{
    buf_t put = new_buf();
    buf_t drained = new_buf();
    size_t used = 0;
    static ring_t ring;

    ring_init(&ring, 128);
    for (int round = 0; round < 5000; round++) {
        const str_t bytes = chance_bytes(40);
        const bool fits = used + ring_room_for(bytes.len) <= 128;

        assert_int_equal(ring_put(&ring, bytes), fits);
        buf_add(&put, fits ? bytes : STR(""));
        used += fits ? ring_room_for(bytes.len) : 0;
        if (chance_below(4) == 0) {
            ring_drain(&ring, &drained);
            used = 0;
        }
    }
    ring_drain(&ring, &drained);
    assert_true(str_equal(buf_str(&put), buf_str(&drained)));
}

constexpr int RING_WRITERS = 4;
constexpr int MESSAGES_A_WRITER = 5000;

static ring_t shared_ring;

/* A message is its writer's number, its own, and some dots. */
static void *write_messages(void *writer)
{
    for (int number = 0; number < MESSAGES_A_WRITER; number++) {
        char message[64];

        snprintf(message, sizeof(message), "%d %d %.*s\n", *(const int *)writer, number, number % 9,
                 "........");
        while (!ring_put(&shared_ring, str_from(message))) {
            sched_yield();
        }
    }
    return nullptr;
}

TEST(a_ring_keeps_the_messages_of_many_threads_whole_and_in_order)
{
    int writers[RING_WRITERS];
    uint64_t next[RING_WRITERS] = {};
    pthread_t threads[RING_WRITERS];

    ring_init(&shared_ring, 4 * KIB);
    for (int i = 0; i < RING_WRITERS; i++) {
        writers[i] = i;
        pthread_create(&threads[i], nullptr, write_messages, &writers[i]);
    }

    for (int left = RING_WRITERS * MESSAGES_A_WRITER; left > 0; sched_yield()) {
        buf_t drained = new_buf();

        ring_drain(&shared_ring, &drained);
        for (str_t rest = buf_str(&drained); rest.len > 0; left--) {
            uint64_t writer = 0;
            uint64_t number = 0;

            assert_true(str_to_u64(str_cut(&rest, ' '), &writer) && writer < RING_WRITERS);
            assert_true(str_to_u64(str_cut(&rest, ' '), &number));
            assert_int_equal(number, next[writer]++);
            assert_true(str_equal(str_cut(&rest, '\n'), (str_t){"........", number % 9}));
        }
    }

    for (int i = 0; i < RING_WRITERS; i++) {
        pthread_join(threads[i], nullptr);
    }
}

TEST(an_endpoint_needs_a_host_and_a_port_or_a_path)
{
    static const char *const wrong[] = {"", "host", ":1", "host:0", "host:65536", "::1:80", "[::1"};
    endpoint_t endpoint;

    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        assert_false(endpoint_parse(wrong[i], 0, &endpoint));
    }
    assert_true(endpoint_parse("[::1]:80", 0, &endpoint));
    assert_true(str_is(endpoint.host, "::1") && endpoint.port == 80);
    assert_true(endpoint_parse("host", 3306, &endpoint) && endpoint.port == 3306);
    assert_true(endpoint_parse("/run/a:1", 3306, &endpoint) && endpoint.port == 0);
}

TEST(folding_composes_across_its_pieces_and_is_quick_on_a_run_of_marks)
{
    buf_t marks = new_buf();

    for (int padding = 100; padding < 300; padding++) {
        assert_text(
            text_fold(&own_task.arena, str_printf(&own_task.arena, "%*sE\xcc\x81", padding, "")),
            str_printf(&own_task.arena, "%*s\xc3\xa9", padding, "").ptr);
    }

    /* In one piece this would take minutes. */
    for (int i = 0; i < 200000; i++) {
        buf_add_text(&marks, i < 100000 ? "\xcc\x81" : "\xcc\x96");
    }
    assert_int_equal(text_fold(&own_task.arena, buf_str(&marks)).len, marks.len);
}

TEST(sql_arguments_are_written_by_their_type)
{
    sql_t inner = sql_new(&own_task.arena);
    sql_t sql = sql_new(&own_task.arena);

    sql_add(&inner, SQL("?", "?'"));
    sql_add(&sql, SQL("? ? ? ? (?) (?) ?", -1, UINT64_MAX, &inner, sql_or_null(STR("")), IDS_ONE(7),
                      (ids_t){}, sql_raw("t")));
    assert_text(buf_str(&sql.text), "-1 18446744073709551615 X'3f27' NULL (7) (NULL) t");

    sql = sql_new(&own_task.arena);
    sql_add(&sql, SQL("?", ((ids_t){.at = (uint64_t[]){7, UINT64_MAX}, .count = 2})));
    assert_text(buf_str(&sql.text), "7|0,18446744073709551615");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(encodings_give_back_their_bytes),
        CASE(a_packed_record_that_is_cut_anywhere_is_broken),
        CASE(times_survive_formatting_to_the_millisecond),
        CASE(times_take_offsets_and_refuse_what_is_no_date),
        CASE(numbers_are_refused_just_past_their_range),
        CASE(min_and_max_evaluate_their_arguments_once),
        CASE(any_bytes_are_emitted_as_json_and_valid_text_unchanged),
        CASE(json_that_the_library_would_change_is_refused),
        CASE(a_seal_opens_only_unchanged_and_for_its_purpose),
        CASE(a_ring_keeps_order_and_refuses_only_when_full),
        CASE(a_ring_keeps_the_messages_of_many_threads_whole_and_in_order),
        CASE(an_endpoint_needs_a_host_and_a_port_or_a_path),
        CASE(folding_composes_across_its_pieces_and_is_quick_on_a_run_of_marks),
        CASE(sql_arguments_are_written_by_their_type),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
