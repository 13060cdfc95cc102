#include "push/values.h"

#include "base/emit.h"

static void emit_single(buf_t *out, const field_t *field, const value_t *value)
{
    switch (field->type) {
    case FIELD_INT:
        emit_int(out, nullptr, value->number);
        break;
    case FIELD_BOOL:
        emit_bool(out, nullptr, value->flag);
        break;
    case FIELD_REAL:
    case FIELD_JSON:
        emit_raw(out, nullptr, value->text);
        break;
    case FIELD_OBJECT:
        values_emit(out, nullptr, field->shape, value->object);
        break;
    default:
        emit_str(out, nullptr, value->text);
    }
}

static void emit_several(buf_t *out, const field_t *field, const value_t *value)
{
    const bool is_map = (field->flags & FIELD_MAP) != 0;

    emit_open(out, nullptr, is_map ? '{' : '[');
    for (size_t i = 0; i < value->count; i++) {
        if (is_map) {
            emit_data_key(out, value->items[i].key);
        }
        emit_single(out, field, &value->items[i]);
    }
    emit_close(out, is_map ? '}' : ']');
}

void values_emit(buf_t *out, const char *key, const shape_t *shape, const void *values)
{
    const field_t *field = nullptr;

    emit_open(out, key, '{');
    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        const value_t *value = field_value(field, values);

        if (!value_is_set(value)) {
            continue;
        }
        emit_key(out, field->name);
        if (field->flags & (FIELD_LIST | FIELD_MAP)) {
            emit_several(out, field, value);
        } else {
            emit_single(out, field, value);
        }
    }
    emit_close(out, '}');
}
