/* The [provider.NAME] sections: one for each account with a vendor, app and environment. */
#pragma once

#include "base/settings.h"

typedef enum {
    PROVIDER_APNS,
    PROVIDER_FCM,
    PROVIDER_XIAOMI,
    PROVIDER_GETUI,
    PROVIDER_JPUSH,
    PROVIDER_HUAWEI,
    PROVIDER_WEBHOOK,
    PROVIDER_TYPES,
} provider_type_t;

/* Ends in null. */
extern const char *const provider_type_names[];

typedef enum {
    ENVIRONMENT_PRODUCTION,
    ENVIRONMENT_SANDBOX,
} environment_t;

constexpr int PROVIDER_MAX_NAME = 32;
constexpr int PROVIDER_MAX_COUNT = 64;

/* The table in settings.c says what each member means. */
typedef struct {
    const char *name;
    size_t index; /* its place among this process's providers; never store it */
    provider_type_t type;

    const char *type_name;
    const char *url;
    const char *ca_file;
    const char *proxy;
    usec_t timeout;
    int64_t connections;
    int64_t window;
    int64_t quota; /* recipients a second; 0 for no limit */

    environment_t environment;
    const char *topic;
    const char *key_file;
    const char *key_id;
    const char *team_id;
    const char *certificate_file;
    const char *certificate_password;
    const char *service_account_file;

    const char *app_id;
    const char *app_key;
    const char *secret;
    const char *package;
    const char *token_url;

    const char *default_title;
    const char *channel;
    const char *category;
    const char *template_id;

    const char *callback_url;
    const char *callback_user;
    const char *callback_secret;
    bool custom_callback;
} provider_t;

extern const settings_section_t provider_section;

/* In the order of the settings file. */
size_t provider_count(void);
const provider_t *provider_at(size_t index);

/* Null if no section has this name. */
const provider_t *provider_find(str_t name);
