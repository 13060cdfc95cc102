#pragma once

#include "base/settings.h"

typedef struct {
    const char *first_password;
    usec_t session_lifetime;
    int64_t sign_in_attempts;
    usec_t audit_retention;
    const char *chart_file;
} admin_settings_t;

extern admin_settings_t admin_settings;
extern const settings_section_t admin_section;
