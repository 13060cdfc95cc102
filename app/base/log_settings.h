#pragma once

#include "base/settings.h"

typedef enum {
    LOG_FORWARD_ALL,
    LOG_FORWARD_ERRORS,
} log_forward_t;

typedef struct {
    const char *dir;
    int64_t budget;
    int64_t buffer;
    bool access;
    const char *host; /* never null once the settings are loaded */
    const char *syslog;
    const char *collector;
    log_forward_t forward;
} log_settings_t;

/* The same as the setting's default, for a collector that runs without settings. */
constexpr int64_t LOG_DEFAULT_BUDGET = (int64_t)2 << 30;

extern log_settings_t log_settings;
extern const settings_section_t log_section;
