#include "api/schema.h"

#include "base/emit.h"

static const char *const type_names[] = {
    [FIELD_TEXT] = "string",   [FIELD_INT] = "integer", [FIELD_REAL] = "number",
    [FIELD_BOOL] = "boolean",  [FIELD_ID] = "string",   [FIELD_TIME] = "string",
    [FIELD_CHOICE] = "string", [FIELD_JSON] = "object", [FIELD_OBJECT] = "object",
};

static void emit_bounds(buf_t *out, const field_t *field, const char *least, const char *most)
{
    if (field->min != 0) {
        emit_int(out, least, field->min);
    }
    if (field->max != 0) {
        emit_int(out, most, field->max);
    }
}

static void add_plain_type(buf_t *out, const field_t *field)
{
    emit_text(out, "type", type_names[field->type]);
    if (field->type == FIELD_TEXT) {
        emit_bounds(out, field, "minLength", "maxLength");
    } else if (field->type == FIELD_INT || field->type == FIELD_REAL) {
        emit_bounds(out, field, "minimum", "maximum");
    } else if (field->type == FIELD_ID) {
        emit_text(out, "pattern", "^[0-9]+$");
    } else if (field->type == FIELD_TIME) {
        emit_text(out, "format", "date-time");
    } else if (field->type == FIELD_CHOICE) {
        emit_open(out, "enum", '[');
        for (const char *const *choice = field->choices; *choice != nullptr; choice++) {
            emit_text(out, nullptr, *choice);
        }
        emit_close(out, ']');
    }
}

/* A shape with a size is input, whose fields are optional unless marked. A reply's are not. */
static void add_properties(schema_writer_t *writer, const shape_t *shape)
{
    buf_t *out = writer->out;
    const field_t *field = nullptr;

    emit_text(out, "type", "object");
    emit_bool(out, "additionalProperties", shape->open);
    emit_open(out, "properties", '{');
    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        if (!(field->flags & FIELD_HIDDEN)) {
            schema_emit_field(writer, field->name, field);
        }
    }
    emit_close(out, '}');

    emit_open(out, "required", '[');
    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        if (shape->size > 0 ? field->flags & FIELD_REQUIRED
                            : !(field->flags & (FIELD_OPTIONAL | FIELD_HIDDEN))) {
            emit_text(out, nullptr, field->name);
        }
    }
    emit_close(out, ']');
}

static void add_shape(schema_writer_t *writer, const shape_t *shape)
{
    size_t place = 0;

    if (shape->name == nullptr) {
        add_properties(writer, shape);
        return;
    }

    while (place < writer->named_count && strcmp(writer->named[place]->name, shape->name) != 0) {
        place++;
    }
    ENSURE(place < SCHEMA_MAX_NAMED &&
           (place == writer->named_count || writer->named[place] == shape));
    writer->named[place] = shape;
    writer->named_count = MAX(writer->named_count, place + 1);

    emit_key(writer->out, "$ref");
    buf_printf(writer->out, "\"#/components/schemas/%s\"", shape->name);
}

static void add_type(schema_writer_t *writer, const field_t *field)
{
    buf_t *out = writer->out;
    const bool is_list = field->flags & FIELD_LIST;
    const bool is_many = is_list || (field->flags & FIELD_MAP);

    if (is_many) {
        emit_text(out, "type", is_list ? "array" : "object");
        if (field->max_count != 0) {
            emit_int(out, is_list ? "maxItems" : "maxProperties", (int64_t)field->max_count);
        }
        emit_open(out, is_list ? "items" : "additionalProperties", '{');
    }
    if (field->type == FIELD_OBJECT) {
        add_shape(writer, field->shape);
    } else {
        add_plain_type(out, field);
    }
    if (is_many) {
        emit_close(out, '}');
    }
}

void schema_emit_field(schema_writer_t *writer, const char *key, const field_t *field)
{
    buf_t *out = writer->out;

    emit_open(out, key, '{');
    if (field->doc != nullptr) {
        emit_text(out, "description", field->doc);
    }
    if (field->flags & FIELD_NULLABLE) {
        emit_raw(out, "anyOf", STR("[{"));
        add_type(writer, field);
        buf_add(out, STR("},{\"type\":\"null\"}]"));
    } else {
        add_type(writer, field);
    }
    emit_close(out, '}');
}

void schema_emit_shape(schema_writer_t *writer, const char *key, const shape_t *shape)
{
    emit_open(writer->out, key, '{');
    add_shape(writer, shape);
    emit_close(writer->out, '}');
}

void schema_emit_named(schema_writer_t *writer)
{
    for (size_t i = 0; i < writer->named_count; i++) {
        emit_open(writer->out, writer->named[i]->name, '{');
        add_properties(writer, writer->named[i]);
        emit_close(writer->out, '}');
    }
}
