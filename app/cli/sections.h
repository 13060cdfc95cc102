/* Every section that a settings file may have. One file serves all roles. */
#pragma once

#include "base/settings.h"

/* Ends in null. */
extern const settings_section_t *const all_sections[];

/* How a settings file is written, in Markdown, for the reference pages. */
extern const char sections_syntax[];
