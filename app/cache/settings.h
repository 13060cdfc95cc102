/* The [cache] and [hot] sections. */
#pragma once

#include "base/settings.h"

constexpr int CACHE_MAX_NODES = 64;

typedef struct {
    setting_list_t servers;
    int64_t memory;
    usec_t ttl;
    usec_t timeout;
    usec_t patience;
} cache_settings_t;

typedef struct {
    const char *dir;
    int64_t items;
    usec_t interval;
    usec_t max_age;
} hot_settings_t;

extern cache_settings_t cache_settings;
extern hot_settings_t hot_settings;

extern const settings_section_t cache_section;
extern const settings_section_t hot_section;
