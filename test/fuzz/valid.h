/* What a handler may assume of input that was let in. */
#pragma once

#include "api/resources.h"
#include "fuzz.h"

static inline void ensure_valid(const shape_t *shape, const void *values);

static inline bool is_in_range(const field_t *field, int64_t number)
{
    return number >= field->min && (field->max == 0 || number <= field->max);
}

static inline void ensure_valid_single(const field_t *field, const value_t *value)
{
    switch (field->type) {
    case FIELD_TEXT:
        ENSURE(is_in_range(field, text_length(value->text)));
        ENSURE(!str_contains(value->text, STR("\0")));
        break;
    case FIELD_INT:
        ENSURE(is_in_range(field, value->number));
        break;
    case FIELD_ID:
        ENSURE(value->id != 0);
        break;
    case FIELD_TIME:
        ENSURE(value->time >= 0 && value->time < 253402300800 * SECOND);
        break;
    case FIELD_CHOICE:
        ENSURE(str_is(value->text, field->choices[value->number]));
        break;
    case FIELD_JSON:
        ENSURE(text_length(value->text) >= 2 && is_in_range(field, (int64_t)value->text.len));
        break;
    case FIELD_OBJECT:
        ensure_valid(field->shape, value->object);
        break;
    default:
        break;
    }
}

static inline void ensure_valid(const shape_t *shape, const void *values)
{
    const field_t *field = nullptr;

    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        const value_t *value = field_value(field, values);

        ENSURE(value->given || !(field->flags & FIELD_REQUIRED));
        ENSURE(!value->null || (field->flags & FIELD_NULLABLE));
        ENSURE(field->max_count == 0 || value->count <= field->max_count);
        for (size_t k = 0; k < value->count; k++) {
            ensure_valid_single(field, &value->items[k]);
        }
        if (value_is_set(value) && !(field->flags & (FIELD_LIST | FIELD_MAP))) {
            ensure_valid_single(field, value);
        }
    }
}

/* For what an input_from_...() gave. */
static inline void ensure_valid_or_refused(task_t *task, const shape_t *shape, const void *values)
{
    if (values != nullptr) {
        ensure_valid(shape, values);
    } else {
        ensure_refused(task);
    }
}
