#pragma once

#include "base/settings.h"

extern const settings_section_t account_section;
extern const settings_section_t jwt_section;
extern const settings_section_t content_section;
