#include "import/header.h"

#include <inttypes.h>

#include "base/text.h"
#include "import/escape.h"

constexpr int MAX_ROWS_ABOVE = 50;

static const char separators[] = {',', ';', '\t', '|'};

static bool is_mapped(const import_options_t *options, str_t heading)
{
    for (size_t i = 0; i < IMPORT_MAX_FIELDS; i++) {
        if (options->headings[i].len > 0 && column_names_match(options->headings[i], heading)) {
            return true;
        }
    }
    return false;
}

/* How well a heading names a field: 2 by --map or by its own name, 1 by an alias, else 0. */
static int fit(const import_options_t *options, size_t index, const field_t *field, str_t heading)
{
    if (options->headings[index].len > 0) {
        return column_names_match(options->headings[index], heading) ? 2 : 0;
    }
    if (is_mapped(options, heading)) {
        return 0;
    }
    return column_names_match(str_from(field->name), heading)
               ? 2
               : column_is_alias(field->name, heading);
}

static bool is_needed(const import_options_t *options, const header_t *header, size_t index)
{
    return options->headings[index].len > 0 ||
           ((header->columns[index].field->flags & FIELD_REQUIRED) != 0 &&
            options->fallbacks[index].len == 0);
}

/* Fills in the columns from `header->row`. The score is higher the more it looks like a header. */
static size_t match_columns(const import_options_t *options, header_t *header)
{
    const field_t *field = nullptr;
    size_t score = 0;

    for (size_t i = 0; (field = shape_field(options->kind->shape, i)) != nullptr; i++) {
        header_column_t *column = &header->columns[i];
        int best = 0;

        ENSURE(i < IMPORT_MAX_FIELDS);
        *column = (header_column_t){field, column_kind(field->name), HEADER_NO_CELL,
                                    str_from(field->name)};
        header->count = i + 1;
        for (size_t cell = 0; cell < header->row.filled; cell++) {
            const int found = fit(options, i, field, header->row.cells[cell]);

            if (found > best) {
                best = found;
                column->cell = cell;
                column->heading = header->row.cells[cell];
            }
        }
        if (best > 0) {
            score += is_needed(options, header, i) ? IMPORT_MAX_FIELDS : 1;
        }
    }
    return score;
}

/* Keeps the row with the highest score under any separator, and the earliest among equals. */
static void find_best_row(arena_t *arena, const import_options_t *options, str_t text,
                          header_t *best)
{
    header_t *candidate = ARENA_NEW(arena, header_t, 1);
    size_t best_score = 0;

    for (size_t i = 0; i < COUNT_OF(separators); i++) {
        record_parser_t *parser = record_parser_new(arena, separators[i]);
        str_t rest = text;

        candidate->separator = separators[i];
        for (size_t rows = 0; rows <= MAX_ROWS_ABOVE && rest.len > 0;) {
            record_take(parser, arena, &rest, &candidate->row);
            rows += candidate->row.filled > 0;

            const size_t score = match_columns(options, candidate);

            if (candidate->row.broken == nullptr && (score > best_score || best->row.filled == 0)) {
                best_score = score;
                *best = *candidate;
            }
        }
    }
}

static bool names_all_needed(const import_options_t *options, const header_t *header)
{
    bool all = header->row.broken == nullptr;

    for (size_t i = 0; all && i < header->count; i++) {
        const header_column_t *column = &header->columns[i];

        all = !is_needed(options, header, i) ||
              (column->cell != HEADER_NO_CELL &&
               fit(options, i, column->field, column->heading) == 2);
    }
    return all;
}

/* In files that were joined, the rows under a poorer first header would pass for a title. */
static bool check_rows_above(task_t *task, const import_options_t *options, str_t text,
                             const header_t *header)
{
    record_parser_t *parser = record_parser_new(&task->arena, header->separator);
    header_t *above = ARENA_NEW(&task->arena, header_t, 1);
    uint64_t first_header = 0;

    while (text.len > 0) {
        record_take(parser, &task->arena, &text, &above->row);
        if (above->row.line >= header->row.line) {
            break;
        }
        if (above->row.filled > 0 && first_header != 0) {
            return FAIL(task, PROBLEM_INVALID_FIELD,
                        "has two different headers, on lines %" PRIu64 " and %" PRIu64
                        ": put each part in a file of its own",
                        first_header, header->row.line);
        }
        if (match_columns(options, above) > 0 && names_all_needed(options, above)) {
            first_header = above->row.line;
        }
    }
    return true;
}

static bool check_column(task_t *task, const import_options_t *options, const header_t *header,
                         size_t index)
{
    const header_column_t *column = &header->columns[index];
    const char *name = column->field->name;

    if (column->cell == HEADER_NO_CELL && options->headings[index].len > 0) {
        return FAIL(task, PROBLEM_INVALID_FIELD,
                    "has no column %.*s, which --map names, in its header on line %" PRIu64,
                    STR_ARG(options->headings[index]), header->row.line);
    }
    if (column->cell == HEADER_NO_CELL) {
        return !is_needed(options, header, index) ||
               FAIL(task, PROBLEM_INVALID_FIELD,
                    "has no column %s in its header on line %" PRIu64
                    "; if it is spelled otherwise, use --map %s=COLUMN",
                    name, header->row.line, name);
    }

    for (size_t cell = column->cell + 1; cell < header->row.filled; cell++) {
        if (fit(options, index, column->field, header->row.cells[cell]) ==
            fit(options, index, column->field, column->heading)) {
            return FAIL(task, PROBLEM_INVALID_FIELD,
                        "has two columns for %s in its header on line %" PRIu64
                        ", numbers %zu and %zu",
                        name, header->row.line, column->cell + 1, cell + 1);
        }
    }
    return true;
}

static size_t find_escape_cell(const record_t *row)
{
    for (size_t cell = 0; cell < row->filled; cell++) {
        if (column_names_match(row->cells[cell], STR(ESCAPE_COLUMN))) {
            return cell;
        }
    }
    return HEADER_NO_CELL;
}

bool header_find(task_t *task, const import_options_t *options, str_t text, header_t *header)
{
    if (str_contains(text_truncate(text, 8), STR("\0"))) {
        return FAIL(task, PROBLEM_INVALID_FIELD,
                    "is not UTF-8 text (it may be UTF-16 or a workbook): save it as CSV in UTF-8");
    }

    memset(header, 0, sizeof(*header));
    find_best_row(&task->arena, options, text, header);
    if (header->row.filled == 0) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "has no header");
    }

    header->escape_cell = find_escape_cell(&header->row);
    for (size_t i = 0; i < header->count; i++) {
        if (!check_column(task, options, header, i)) {
            return false;
        }
    }
    return check_rows_above(task, options, text, header);
}

bool header_uses_cell(const header_t *header, size_t cell)
{
    for (size_t i = 0; i < header->count; i++) {
        if (header->columns[i].cell == cell) {
            return true;
        }
    }
    return cell == header->escape_cell;
}

bool header_is_repeated(const header_t *header, const record_t *record)
{
    bool same = record->filled == header->row.filled;

    for (size_t i = 0; same && i < record->filled; i++) {
        same = column_names_match(record->cells[i], header->row.cells[i]);
    }
    return same;
}
