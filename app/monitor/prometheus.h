/* Every metric in Prometheus's text format. */
#pragma once

#include "base/buf.h"

#define PROMETHEUS_CONTENT_TYPE "text/plain; version=0.0.4; charset=utf-8"

void prometheus_write(arena_t *arena, buf_t *out);
