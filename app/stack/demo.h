/* A small world to look at, made through the API as any client would. */
#pragma once

#include "stack/site.h"

/* Fills the world unless the folder has had it, and shows a post reaching the sink. */
[[nodiscard]] bool demo_fill(task_t *task, const site_t *site);

/* Prints commands to try next. */
void demo_suggest(arena_t *arena, const site_t *site);
