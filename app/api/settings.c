#include "api/settings.h"

api_settings_t api_settings;

static const setting_t settings[] = {
    {SETTING(api_settings_t, threads, NUMBER), .fallback = "32", .min = 1, .max = 1024,
     .doc = "Request threads of one pool process."},
    {SETTING(api_settings_t, cors_origins, LIST),
     .doc = "Web origins that may call the API from a browser, or `*`."},
    {SETTING(api_settings_t, writes_per_minute, NUMBER), .fallback = "600",
     .doc = "Writes that one user may make in a minute on one host; 0 for no limit. Server keys "
            "have none."},
    {0},
};

const settings_section_t api_section = {
    .name = "api",
    .doc = "The FastCGI pools.",
    .values = &api_settings,
    .settings = settings,
};
