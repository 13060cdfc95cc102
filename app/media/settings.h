#pragma once

#include "base/settings.h"

extern const settings_section_t media_section;
extern const settings_section_t s3_section;
