/* Writes validated input back as the JSON that input_from_json() reads with the same shape. */
#pragma once

#include "base/field.h"

void values_emit(buf_t *out, const char *key, const shape_t *shape, const void *values);
