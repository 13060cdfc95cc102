#pragma once

#include "base/settings.h"

extern const settings_section_t admin_section;
