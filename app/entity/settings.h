/* The [accounts], [jwt] and [content] sections. */
#pragma once

#include "base/settings.h"

typedef struct {
    bool sign_up;
    int64_t scrypt_cost;
    int64_t hashing;
    usec_t session_lifetime;
    usec_t reset_lifetime;
    int64_t sign_in_attempts;
    const char *terms_version;
    bool open_external_ids;
} account_settings_t;

typedef struct {
    const char *secret;
    const char *public_key_file;
    const char *jwks_url;
    const char *ca_file;
    const char *issuer;
    const char *audience;
} jwt_settings_t;

typedef struct {
    int64_t max_following;
    const char *word_list;
    usec_t trending_interval;
} content_settings_t;

extern account_settings_t account_settings;
extern jwt_settings_t jwt_settings;
extern content_settings_t content_settings;

extern const settings_section_t account_section;
extern const settings_section_t jwt_section;
extern const settings_section_t content_section;
