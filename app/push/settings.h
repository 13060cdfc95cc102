#pragma once

#include "base/settings.h"

extern const settings_section_t push_section;
extern const settings_section_t category_section;
