/* The OpenAPI 3.1 file, made from the route tables. */
#pragma once

#include "base/buf.h"

void openapi_emit(buf_t *out);
