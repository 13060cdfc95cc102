#include "base/field.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/text.h"

const field_t *shape_field(const shape_t *shape, size_t index)
{
    for (size_t part = 0; part < SHAPE_MAX_PARTS && shape->parts[part] != nullptr; part++) {
        for (const field_t *field = shape->parts[part]; field->name != nullptr; field++) {
            if (index-- == 0) {
                return field;
            }
        }
    }
    return nullptr;
}

const field_t *shape_find(const shape_t *shape, str_t name)
{
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr && !str_is(name, field->name);
         i++) {
    }
    return field;
}

static const char *read_text(arena_t *arena, const field_t *field, str_t text)
{
    const ptrdiff_t length = text_length(text);

    if (length < 0 || str_contains(text, STR("\0"))) {
        return "valid UTF-8 without NUL";
    }
    if (length < field->min) {
        return field->min == 1
                   ? "given a value"
                   : str_printf(arena, "at least %" PRId64 " characters long", field->min).ptr;
    }
    if (field->max != 0 && length > field->max) {
        return str_printf(arena, "at most %" PRId64 " characters long", field->max).ptr;
    }
    if ((field->flags & FIELD_PROSE) && field->min > 0 && text_is_blank(text)) {
        return "more than white space";
    }
    return field->check != nullptr ? field->check(text) : nullptr;
}

static const char *range_form(arena_t *arena, const field_t *field, const char *what)
{
    if (field->max == 0) {
        return str_printf(arena, "%s of at least %" PRId64, what, field->min).ptr;
    }
    return str_printf(arena, "%s from %" PRId64 " to %" PRId64, what, field->min, field->max).ptr;
}

static const char *read_int(arena_t *arena, const field_t *field, str_t text, int64_t *number)
{
    const bool ok = str_to_i64(text, number) && *number >= field->min &&
                    (field->max == 0 || *number <= field->max);

    return ok ? nullptr : range_form(arena, field, "a whole number");
}

static const char *read_real(arena_t *arena, const field_t *field, str_t text, double *real)
{
    const str_t copy = str_copy(arena, text);
    char *end = nullptr;

    *real = strtod(copy.ptr, &end);

    const bool ok = copy.len > 0 && end == copy.ptr + copy.len && isfinite(*real) &&
                    *real >= (double)field->min && (field->max == 0 || *real <= (double)field->max);

    return ok ? nullptr : range_form(arena, field, "a number");
}

static const char *read_choice(arena_t *arena, const field_t *field, str_t text, int64_t *number)
{
    buf_t form = {.arena = arena};

    *number = str_index(text, field->choices);
    if (*number >= 0) {
        return nullptr;
    }
    for (size_t i = 0; field->choices[i] != nullptr; i++) {
        buf_printf(&form, "%s%s", i == 0 ? "one of " : ", ", field->choices[i]);
    }
    return buf_text(&form);
}

const char *field_read(arena_t *arena, const field_t *field, str_t text, value_t *value)
{
    value->given = true;
    value->text = text;

    switch (field->type) {
    case FIELD_TEXT:
        return read_text(arena, field, text);
    case FIELD_INT:
        return read_int(arena, field, text, &value->number);
    case FIELD_REAL:
        return read_real(arena, field, text, &value->real);
    case FIELD_BOOL:
        value->flag = str_is(text, "true");
        return value->flag || str_is(text, "false") ? nullptr : "true or false";
    case FIELD_ID:
        return str_to_u64(text, &value->id) && value->id != 0 ? nullptr : "an id, as a string";
    case FIELD_TIME:
        return clock_parse(text, &value->time) ? nullptr : "a time such as 2030-01-31T09:00:00Z";
    case FIELD_CHOICE:
        return read_choice(arena, field, text, &value->number);
    case FIELD_JSON:
    case FIELD_OBJECT:
        break;
    }
    return "an object";
}
