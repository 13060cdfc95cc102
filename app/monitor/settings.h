#pragma once

#include "base/settings.h"

extern const settings_section_t monitor_section;
extern const settings_section_t alert_section;
extern const settings_section_t webhook_section;
