#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

#include "base/buf.h"
#include "import/record.h"

constexpr int ROWS = 500;
constexpr int CELLS = 3;

static str_t random_cell(arena_t *arena, unsigned *seed)
{
    static const char alphabet[] = "ab\",;\t\n ";
    buf_t cell = {.arena = arena};

    for (int left = rand_r(seed) % 8; left > 0; left--) {
        buf_add_char(&cell, alphabet[rand_r(seed) % (sizeof(alphabet) - 1)]);
    }
    return str_trim(buf_str(&cell));
}

static uint64_t write_cell(buf_t *out, str_t cell, const char *line_end)
{
    uint64_t line_ends = 0;

    buf_add_char(out, '"');
    for (size_t i = 0; i < cell.len; i++) {
        const char byte[] = {cell.ptr[i], '\0'};

        line_ends += *byte == '\n';
        buf_add_text(out, *byte == '"' ? "\"\"" : *byte == '\n' ? line_end : byte);
    }
    buf_add_char(out, '"');
    return line_ends;
}

static void round_trip(unsigned seed, char separator, const char *line_end)
{
    arena_t arena = {};
    buf_t file = {.arena = &arena};
    record_parser_t *parser = record_parser_new(&arena, separator);
    record_t *record = ARENA_NEW(&arena, record_t, 1);
    str_t cells[ROWS][CELLS];
    uint64_t lines[ROWS + 1] = {1};

    for (size_t row = 0; row < ROWS; row++) {
        lines[row + 1] = lines[row] + 1;
        for (size_t i = 0; i < CELLS; i++) {
            cells[row][i] = random_cell(&arena, &seed);
            lines[row + 1] += write_cell(&file, cells[row][i], line_end);
            buf_add(&file, i + 1 < CELLS ? STR_OF(separator) : str_from(line_end));
        }
    }

    str_t text = buf_str(&file);

    for (size_t row = 0; row < ROWS; row++) {
        record_take(parser, &arena, &text, record);
        assert_null(record->broken);
        assert_int_equal(record->line, lines[row]);
        assert_int_equal(record->count, CELLS);
        for (size_t i = 0; i < CELLS; i++) {
            assert_true(str_equal(record->cells[i], cells[row][i]));
        }
    }
    assert_int_equal(text.len, 0);
    arena_free(&arena);
}

static void cells_and_line_numbers_survive_any_separator_and_line_end(void **)
{
    round_trip(1, ',', "\n");
    round_trip(2, ';', "\r\n");
    round_trip(3, '\t', "\r");
}

static void an_unclosed_quote_spoils_only_its_own_line(void **)
{
    arena_t arena = {};
    record_parser_t *parser = record_parser_new(&arena, ',');
    record_t *record = ARENA_NEW(&arena, record_t, 1);
    str_t text = STR("1,\"Bo\n2,12\" single\n3,\"Cy\"");

    record_take(parser, &arena, &text, record);
    assert_non_null(record->broken);
    record_take(parser, &arena, &text, record);
    assert_null(record->broken);
    assert_string_equal(record->cells[1].ptr, "12\" single");
    record_take(parser, &arena, &text, record);
    assert_int_equal(record->line, 3);
    assert_string_equal(record->cells[1].ptr, "Cy");
    arena_free(&arena);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cells_and_line_numbers_survive_any_separator_and_line_end),
        cmocka_unit_test(an_unclosed_quote_spoils_only_its_own_line),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
