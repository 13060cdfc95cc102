/* Shapes as JSON Schema. */
#pragma once

#include "base/field.h"

constexpr int SCHEMA_MAX_NAMED = 256;

/* Writes schemas, and gathers the named shapes that they refer to. */
typedef struct {
    buf_t *out;
    const shape_t *named[SCHEMA_MAX_NAMED];
    size_t named_count;
} schema_writer_t;

void schema_emit_shape(schema_writer_t *writer, const char *key, const shape_t *shape);
void schema_emit_field(schema_writer_t *writer, const char *key, const field_t *field);

/* Adds a member for each named shape, and for those that they name in turn. */
void schema_emit_named(schema_writer_t *writer);
