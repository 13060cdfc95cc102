/* The [mysql] section. */
#pragma once

#include "base/settings.h"

typedef struct {
    const char *socket;
    const char *host;
    int64_t port;
    const char *user;
    const char *password;
    const char *database;
    const char *ca_file;
    int64_t connections;
    usec_t timeout;
    usec_t bulk_timeout;
} store_settings_t;

extern store_settings_t store_settings;
extern const settings_section_t store_section;
