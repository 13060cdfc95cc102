#include "import/row.h"

#include "base/emit.h"
#include "base/text.h"
#include "import/escape.h"
#include "import/spoiled.h"
#include "push/word.h"

constexpr int MAX_QUOTED = 40;

/* Cells end in NUL here, so the C library can scan them. */
typedef struct {
    arena_t *arena;
    const field_t *field;
    column_kind_t kind;
    date_order_t dates;
    const char *folder;
    bool exact; /* the cell was escaped, so nothing is read into it */
} reader_t;

static bool means_none(const reader_t *reader, const header_column_t *column, str_t cell)
{
    if (cell.len == 0 || column_is_null(reader->kind, cell)) {
        return true;
    }
    if (reader->field->type == FIELD_TIME &&
        (str_is(cell, "0") || str_take_prefix(&cell, "0000-00-00"))) {
        return true;
    }
    return str_is(cell, "0") && reader->kind == COLUMN_OWNER &&
           column_names_match(column->heading, STR("uid"));
}

/* Only for cells that hold no secret. JSON's escapes keep control characters off the terminal. */
static const char *quote_with(arena_t *arena, str_t cell, const char *reason)
{
    buf_t out = {.arena = arena};

    emit_str(&out, nullptr, text_truncate(cell, MAX_QUOTED));
    buf_printf(&out, " %s", reason);
    return buf_text(&out);
}

static const char *read_flag(const reader_t *reader, str_t cell, value_t *value)
{
    static const char *const words[] = {"0",    "1", "no", "yes", "n",  "y",    "false",
                                        "true", "f", "t",  "off", "on", nullptr};
    const int place = str_index(word_lower(reader->arena, cell), words);

    *value = (value_t){.given = true, .text = cell, .flag = place % 2 == 1};
    return place >= 0 ? nullptr : quote_with(reader->arena, cell, "is neither yes nor no");
}

static const char *read_time(const reader_t *reader, str_t cell, value_t *value)
{
    *value = (value_t){.given = true, .text = cell};

    const char *reason = date_read(cell.ptr, reader->dates, &value->time);

    return reason == nullptr ? nullptr : quote_with(reader->arena, cell, reason);
}

static const char *read_one(const reader_t *reader, str_t cell, value_t *value)
{
    const field_t *field = reader->field;

    if (strlen(cell.ptr) != cell.len || text_length(cell) < 0) {
        return "is not UTF-8 text: save the file as CSV in UTF-8";
    }
    if (field->type == FIELD_BOOL) {
        return read_flag(reader, cell, value);
    }
    if (field->type == FIELD_TIME) {
        return read_time(reader, cell, value);
    }

    const char *damage =
        column_holds_id(reader->kind) && !reader->exact ? spoiled_id(cell.ptr) : nullptr;

    if (damage != nullptr) {
        return quote_with(reader->arena, cell, damage);
    }
    if (field->type == FIELD_CHOICE || reader->kind == COLUMN_NAME) {
        cell = word_lower(reader->arena, cell);
    }
    if (reader->kind == COLUMN_FILE && cell.ptr[0] != '/') {
        cell = str_printf(reader->arena, "%s/%s", reader->folder, cell.ptr);
    }

    const char *form = field_read(reader->arena, field, cell, value);

    return form == nullptr ? nullptr : str_printf(reader->arena, "must be %s", form).ptr;
}

static const char *read_list(const reader_t *reader, str_t cell, value_t *value)
{
    const size_t most = reader->field->max_count > 0 ? reader->field->max_count : cell.len;
    const char *reason = nullptr;

    *value = (value_t){.given = true,
                       .items = ARENA_NEW(reader->arena, value_t, MIN(most, cell.len / 2 + 1))};
    for (size_t at = 0, len = 0; reason == nullptr && at < cell.len; at += len + 1) {
        len = strcspn(cell.ptr + at, reader->exact ? "," : ",;|");

        const str_t part = {cell.ptr + at, len};
        const str_t element = reader->exact ? part : str_trim(part);

        if (element.len > 0 && value->count == most) {
            return str_printf(reader->arena, "must have at most %zu parts", most).ptr;
        }
        if (element.len > 0) {
            reason =
                read_one(reader, str_copy(reader->arena, element), &value->items[value->count++]);
        }
    }
    return reason;
}

static const char *read_column(const reader_t *reader, const header_column_t *column, str_t cell,
                               str_t fallback, value_t *value)
{
    if (reader->exact && !escape_undo(reader->arena, &cell)) {
        return "is escaped, so a % in it must be written as %25";
    }
    if (!reader->exact && means_none(reader, column, cell)) {
        cell = fallback;
    }
    if (cell.len > 0) {
        return (reader->field->flags & FIELD_LIST) != 0 ? read_list(reader, cell, value)
                                                        : read_one(reader, cell, value);
    }

    value->null = reader->exact ? (reader->field->flags & FIELD_NULLABLE) != 0
                                : column->cell != HEADER_NO_CELL && reader->kind == COLUMN_OWNER;
    value->given = value->null;
    return (reader->field->flags & FIELD_REQUIRED) != 0 ? "is empty" : nullptr;
}

/* Cells out of place would be loaded into the wrong fields. */
static const char *check_width(arena_t *arena, const header_t *header, const record_t *record)
{
    const size_t width = header->row.filled;

    if (record->filled > header->row.count) {
        return str_printf(arena,
                          "it has %zu cells and the header has %zu: a cell that holds the "
                          "separator needs quotes",
                          record->filled, width)
            .ptr;
    }
    if (record->count < width) {
        return str_printf(arena, "it has only %zu of the header's %zu cells", record->count, width)
            .ptr;
    }
    return nullptr;
}

row_fault_t row_read(arena_t *arena, const import_options_t *options, const header_t *header,
                     const record_t *record, void *row)
{
    row_fault_t fault = {.reason = record->broken != nullptr ? record->broken
                                                             : check_width(arena, header, record)};
    const bool has_escapes =
        header->escape_cell < record->count && str_is(record->cells[header->escape_cell], "1");

    for (size_t i = 0; fault.reason == nullptr && i < header->count; i++) {
        const header_column_t *column = &header->columns[i];
        str_t cell = column->cell != HEADER_NO_CELL ? record->cells[column->cell] : STR("");
        const bool exact = has_escapes && str_take_prefix(&cell, ESCAPE_MARK);
        const reader_t reader = {arena,          column->field,  column->kind,
                                 options->dates, header->folder, exact};

        fault.column = column->field->name;
        fault.reason = read_column(&reader, column, cell, options->fallbacks[i],
                                   (value_t *)((char *)row + column->field->offset));
    }
    return fault;
}
