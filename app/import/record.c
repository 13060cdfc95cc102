#include "import/record.h"

#include <csv.h>

struct record_parser {
    struct csv_parser csv;
    char separator;
    uint64_t lines; /* taken so far */

    /* Of the record in hand. */
    arena_t *arena;
    record_t *record;
    bool ended;
};

static void restart(record_parser_t *parser, unsigned char options)
{
    csv_free(&parser->csv);
    csv_init(&parser->csv, options | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&parser->csv, (unsigned char)parser->separator);
    csv_set_blk_size(&parser->csv, 64 * KIB);
}

static void release(void *parser)
{
    csv_free(&((record_parser_t *)parser)->csv);
}

record_parser_t *record_parser_new(arena_t *arena, char separator)
{
    record_parser_t *parser = ARENA_NEW(arena, record_parser_t, 1);

    parser->separator = separator;
    restart(parser, CSV_STRICT);
    arena_on_reset(arena, release, parser);
    return parser;
}

/* Text that was copied from a web page often has no-break spaces around it. */
str_t record_trim(str_t cell)
{
    const str_t space = STR("\u00a0");

    for (size_t before = SIZE_MAX; cell.len < before;) {
        before = cell.len;
        cell = str_trim(cell);
        str_take_prefix(&cell, space.ptr);
        if (cell.len >= space.len &&
            str_equal((str_t){cell.ptr + cell.len - space.len, space.len}, space)) {
            cell.len -= space.len;
        }
    }
    return cell;
}

static void on_cell(void *bytes, size_t size, void *data)
{
    const record_parser_t *parser = data;
    record_t *record = parser->record;
    const str_t cell = record_trim((str_t){size > 0 ? bytes : "", size});

    if (record->count < RECORD_MAX_CELLS) {
        record->cells[record->count++] = str_copy(parser->arena, cell);
        record->filled = cell.len > 0 ? record->count : record->filled;
    } else if (cell.len > 0) {
        record->broken = "it has more than 1024 cells";
    }
}

static void on_end(int, void *data)
{
    ((record_parser_t *)data)->ended = true;
}

/* Every line end is passed on as LF, so a quoted text is the same whatever system saved it. */
static bool feed_line(record_parser_t *parser, str_t line)
{
    return csv_parse(&parser->csv, line.ptr, line.len, on_cell, on_end, parser) == line.len &&
           csv_parse(&parser->csv, "\n", 1, on_cell, on_end, parser) == 1;
}

static void begin_record(record_parser_t *parser)
{
    parser->record->count = 0;
    parser->record->filled = 0;
    parser->record->broken = nullptr;
    parser->ended = false;
}

/* Only a record whose quotes are all in order may span lines. Any other could swallow good rows. */
static bool take_strictly(record_parser_t *parser, str_t *text)
{
    str_t rest = *text;
    uint64_t lines = 0;

    begin_record(parser);
    while (!parser->ended && rest.len > 0) {
        const str_t line = str_cut_line(&rest);

        lines++;
        if (text->len - rest.len > RECORD_MAX_SIZE || !feed_line(parser, line)) {
            return false;
        }
    }
    if (parser->ended) {
        *text = rest;
        parser->lines += lines;
    }
    return parser->ended;
}

/* People write 12" single without quoting the cell. */
static void take_leniently(record_parser_t *parser, str_t *text)
{
    const size_t size_before = text->len;
    const str_t line = str_cut_line(text);

    parser->lines++;
    begin_record(parser);
    restart(parser, 0);
    if (size_before - text->len > RECORD_MAX_SIZE) {
        parser->record->broken = "it is longer than 1 MiB";
    } else if (!feed_line(parser, line) || !parser->ended) {
        parser->record->broken = "a quote is opened and not closed";
    }
    restart(parser, CSV_STRICT);
}

void record_take(record_parser_t *parser, arena_t *arena, str_t *text, record_t *record)
{
    parser->arena = arena;
    parser->record = record;
    record->line = parser->lines + 1;
    if (!take_strictly(parser, text)) {
        take_leniently(parser, text);
    }
}
