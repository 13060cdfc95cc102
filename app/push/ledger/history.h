/* A user's recent pushes. */
#pragma once

#include "list/page.h"

extern const shape_t history_shape;

/* Jobs are found through what the user follows and belongs to now. `sight` is the user's. */
void history_open(const sight_t *sight, list_t *list);
