#pragma once

#include "base/settings.h"
#include "monitor/figures.h"

typedef struct {
    setting_list_t roles;
    setting_list_t disks;
    const char *nginx;
    usec_t queue_interval;
} monitor_settings_t;

typedef enum {
    SEVERITY_WARNING,
    SEVERITY_CRITICAL,
} severity_t;

/* Ends in null. */
extern const char *const severity_names[];

typedef struct {
    const char *figure_name;
    figure_t figure;
    const char *subject;
    int64_t above; /* these two are -1 when unset */
    int64_t below;
    usec_t fire_after;
    usec_t recover_after;
    usec_t repeat;
    severity_t severity;
    bool enabled;
} alert_rule_t;

typedef enum {
    WEBHOOK_JSON,
    WEBHOOK_SLACK,
    WEBHOOK_DINGTALK,
    WEBHOOK_FEISHU,
    WEBHOOK_WECOM,
} webhook_format_t;

typedef struct {
    const char *url;
    webhook_format_t format;
    const char *secret;
    severity_t severity;
    usec_t interval;
    const char *ca_file;
    const char *proxy;
} webhook_t;

constexpr int ALERT_NAME_SIZE = 48;
constexpr int MAX_WEBHOOKS = 8;

extern monitor_settings_t monitor_settings;
extern settings_instance_t *alert_rules; /* of alert_rule_t */
extern settings_instance_t *webhooks;    /* of webhook_t */

extern const settings_section_t monitor_section;
extern const settings_section_t alert_section;
extern const settings_section_t webhook_section;

/* Whether the role must run on this host. `by_default` decides when the settings list none. */
bool monitor_expects(const char *role, bool by_default);
