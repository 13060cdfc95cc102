/* How the text of one setting becomes its value. */
#pragma once

#include "base/settings.h"

/*
 * Stores `text` in the member of `values` that `setting` names, using `keep` for what it points to.
 * Returns null, or what a right value looks like. Relative paths start at `folder`.
 */
const char *setting_store(arena_t *keep, const setting_t *setting, void *values, str_t text,
                          const char *folder);
