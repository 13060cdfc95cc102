#include "import/escape.h"

#include "base/encode.h"
#include "base/text.h"
#include "import/record.h"
#include "import/spoiled.h"

/* Spreadsheets for Chinese and Japanese take the full-width signs too. */
static bool starts_formula(str_t character)
{
    static const char *const wide[] = {"\uff1d", "\uff0b", "\uff0d", "\uff20", nullptr};

    return character.len == 1 ? strchr("=+-@", *character.ptr) != nullptr
                              : str_index(character, wide) >= 0;
}

static str_t take_character(str_t *rest)
{
    const str_t taken = {rest->ptr,
                         (uint8_t)*rest->ptr < 0x80 ? 1 : MAX(text_first_size(*rest), 1)};

    *rest = (str_t){rest->ptr + taken.len, rest->len - taken.len};
    return taken;
}

/*
 * A spreadsheet that expects semicolons or tabs overlooks our quotes, and starts a cell after each
 * of those and each line feed. `*at_start` follows whether it would be at the start of one.
 */
static bool is_unsafe(str_t character, bool *at_start)
{
    const uint8_t byte = (uint8_t)*character.ptr;
    const bool is_formula = *at_start && starts_formula(character);

    *at_start =
        byte == ';' || byte == '\t' || byte == '\n' || (*at_start && (byte == ' ' || byte == '"'));
    return is_formula || (byte < ' ' && !*at_start) || byte == 0x7f;
}

/* An import cuts a list at more than commas, and trims its parts. */
static bool would_split_otherwise(str_t list)
{
    bool differs = strpbrk(list.ptr, ";|") != nullptr;

    while (!differs && list.len > 0) {
        const str_t part = str_cut(&list, ',');

        differs = str_trim(part).len != part.len;
    }
    return differs;
}

static bool would_be_misread(column_kind_t kind, str_t text)
{
    return *text.ptr == *ESCAPE_MARK || record_trim(text).len != text.len ||
           column_is_null(kind, text) ||
           (column_holds_id(kind) && spoiled_id(text.ptr) != nullptr) ||
           (kind == COLUMN_LIST && would_split_otherwise(text));
}

bool escape_is_needed(column_kind_t kind, str_t text)
{
    bool needed = text.len > 0 && would_be_misread(kind, text);

    for (bool at_start = true; !needed && text.len > 0;) {
        needed = is_unsafe(take_character(&text), &at_start);
    }
    return needed;
}

void escape_add(buf_t *out, str_t text)
{
    buf_add_text(out, ESCAPE_MARK);
    for (bool at_start = false; text.len > 0;) {
        const str_t character = take_character(&text);
        const bool would_be_trimmed = text.len == 0 && record_trim(character).len == 0;

        if (!is_unsafe(character, &at_start) && !would_be_trimmed && *character.ptr != '%') {
            buf_add(out, character);
            continue;
        }
        for (size_t i = 0; i < character.len; i++) {
            buf_printf(out, "%%%02X", (uint8_t)character.ptr[i]);
        }
    }
}

bool escape_undo(arena_t *arena, str_t *cell)
{
    buf_t text = {.arena = arena};
    const bool ok = decode_percent(&text, *cell, false);

    *cell = (str_t){buf_text(&text), text.len};
    return ok;
}
