/* The [public] section. */
#pragma once

#include "base/settings.h"

typedef struct {
    const char *url;  /* without a closing slash; null keeps the stack on loopback */
    const char *host; /* of that URL */
    setting_list_t listen;
    setting_list_t listen_http;
    const char *certificate_file;
    const char *key_file;
    const char *acme_dir;
    setting_list_t operators;
    setting_list_t proxies;
} public_settings_t;

extern public_settings_t public_settings;
extern const settings_section_t public_section;
