/* The state of this host at a glance, as JSON. It needs no MySQL. */
#pragma once

#include "base/field.h"

constexpr int STATUS_POINTS = 60;

extern const shape_t status_shape;

/* `span` is how many seconds the series covers, at most VITALS_HISTORY. */
void status_emit(arena_t *arena, buf_t *out, size_t span);
