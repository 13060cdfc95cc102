/* The [api] section. */
#pragma once

#include "base/settings.h"

typedef struct {
    int64_t threads;
    setting_list_t peers;
    setting_list_t cors_origins;
    int64_t writes_per_minute;
} api_settings_t;

extern api_settings_t api_settings;
extern const settings_section_t api_section;
