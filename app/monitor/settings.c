#include "monitor/settings.h"

#include "http/client.h"
#include "http/socket_address.h"
#include "monitor/census.h"

monitor_settings_t monitor_settings;
settings_instance_t *alert_rules;
settings_instance_t *webhooks;

const char *const severity_names[] = {"warning", "critical", nullptr};

static const setting_t monitor_keys[] = {
    {SETTING(monitor_settings_t, roles, LIST),
     .doc = "The roles that must run on this host, and so the pools that its `/readyz` needs. By "
            "default, each that has run on it and the list, entity and push pools."},
    {SETTING(monitor_settings_t, disks, LIST),
     .doc = "Absolute paths whose disks are watched besides the log's, such as MySQL's folder."},
    {SETTING(monitor_settings_t, nginx, TEXT),
     .doc = "An IP:PORT of this host's nginx, to watch it as a dependency."},
    {SETTING(monitor_settings_t, queue_interval, DURATION), .fallback = "5s",
     .min = 250 * MILLISECOND,
     .doc = "How often this host measures the queues in MySQL, and compares itself with the other "
            "hosts."},
    {},
};

static bool check_monitor(task_t *task, const char *, void *values)
{
    const monitor_settings_t *settings = values;

    for (size_t i = 0; i < settings->roles.count; i++) {
        if (str_index(str_from(settings->roles.at[i]), census_role_names) < 0) {
            return FAIL(task, PROBLEM_INVALID_FIELD, "roles: there is no role %s",
                        settings->roles.at[i]);
        }
    }
    for (size_t i = 0; i < settings->disks.count; i++) {
        if (settings->disks.at[i][0] != '/') {
            return FAIL(task, PROBLEM_INVALID_FIELD, "disks must be absolute paths");
        }
    }
    return settings->nginx == nullptr || socket_address_is_ip(settings->nginx) ||
           FAIL(task, PROBLEM_INVALID_FIELD, "nginx must be IP:PORT");
}

bool monitor_expects(const char *role, bool by_default)
{
    const setting_list_t *listed = &monitor_settings.roles;

    for (size_t i = 0; i < listed->count; i++) {
        if (strcmp(listed->at[i], role) == 0) {
            return true;
        }
    }
    return listed->count == 0 && by_default;
}

const settings_section_t monitor_section = {
    .name = "monitor",
    .doc = "What is watched on this host.",
    .values = &monitor_settings,
    .settings = monitor_keys,
    .check = check_monitor,
};

static const setting_t alert_keys[] = {
    {.name = "figure",
     .type = SETTING_TEXT,
     .offset = offsetof(alert_rule_t, figure_name),
     .required = true,
     .doc = "What is watched. [Monitoring](monitoring.md) lists the figures."},
    {SETTING(alert_rule_t, subject, TEXT),
     .doc = "Watches only the roles, queues, dependencies or disks that match this shell pattern."},
    {SETTING(alert_rule_t, above, NUMBER), .fallback = "-1", .min = -1,
     .doc = "A greater value is bad. -1 is no limit."},
    {SETTING(alert_rule_t, below, NUMBER), .fallback = "-1", .min = -1,
     .doc = "A smaller value is bad. -1 is no limit."},
    {.name = "for",
     .type = SETTING_DURATION,
     .offset = offsetof(alert_rule_t, fire_after),
     .fallback = "0",
     .max = 365 * DAY,
     .doc = "How long the value must be bad for the alert to fire."},
    {SETTING(alert_rule_t, recover_after, DURATION), .fallback = "1s", .max = DAY,
     .doc = "How long it must be good again. An alert that keeps coming back needs longer."},
    {SETTING(alert_rule_t, repeat, DURATION), .fallback = "4h",
     .doc = "How often a reminder is sent while it fires; 0 for never."},
    {SETTING(alert_rule_t, severity, CHOICE), .fallback = "warning", .choices = severity_names,
     .doc = "Decides which webhooks get it."},
    {SETTING(alert_rule_t, enabled, FLAG), .fallback = "yes",
     .doc = "Set it to `no` to turn a default rule off."},
    {},
};

#define RULE(name, figure, above, wait, calm, severity)                          \
    "[alert." name "]\nfigure = " figure "\nabove = " above "\nfor = " wait "\n" \
    "recover_after = " calm "\nseverity = " severity "\n"

/* docs/runbook.md has an entry for each. */
/* clang-format off */
static const char default_rules[] =
    RULE("dependency_down", "breaker_open",      "0",   "0",   "1s",  "critical")
    RULE("role_down",       "role_down",         "0",   "4s",  "1s",  "critical")
    RULE("crash",           "crashed",           "0",   "0",   "1s",  "critical")
    RULE("frozen",          "frozen",            "0",   "2s",  "1s",  "critical")
    RULE("provider_halted", "provider_halted",   "0",   "0",   "5s",  "critical")
    RULE("certificate_due", "certificate_due",   "0",   "0",   "5s",  "critical")
    RULE("server_errors",   "error_percent",     "5",   "30s", "30s", "critical")
    RULE("slow_reads",      "read_ms",           "100", "30s", "30s", "warning")
    RULE("slow_writes",     "write_ms",          "500", "30s", "30s", "warning")
    RULE("queue_stalled",   "queue_age_seconds", "300", "30s", "30s", "warning")
    RULE("urgent_late",     "queue_age_seconds", "30",  "0",   "30s", "critical")
        "subject = push.urgent\n"
    RULE("hosts_differ",    "hosts_differ",      "0",   "30s", "1s",  "critical")
    RULE("clock_skew",      "clock_skew_ms",     "1000", "0",  "30s", "critical")
    RULE("cpu_busy",        "cpu_percent",       "90",  "10m", "1m",  "warning")
    RULE("memory_full",     "memory_percent",    "90",  "1m",  "1m",  "warning")
    RULE("disk_full",       "disk_percent",      "90",  "1m",  "1m",  "warning")
    RULE("log_dropped",     "log_dropped",       "0",   "0",   "30s", "warning");
/* clang-format on */

static bool check_rule(task_t *task, const char *name, void *values)
{
    alert_rule_t *rule = values;
    const int figure = str_index(str_from(rule->figure_name), figure_names);
    buf_t known = {.arena = &task->arena};

    if (strlen(name) >= ALERT_NAME_SIZE) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "the name is too long");
    }
    if (figure < 0) {
        for (size_t i = 0; i < FIGURE_COUNT; i++) {
            buf_printf(&known, "%s%s", i > 0 ? ", " : "", figure_names[i]);
        }
        return FAIL(task, PROBLEM_INVALID_FIELD, "figure must be one of %s", buf_text(&known));
    }
    rule->figure = (figure_t)figure;
    return rule->above >= 0 || rule->below >= 0 ||
           FAIL(task, PROBLEM_MISSING_FIELD, "needs above or below");
}

const settings_section_t alert_section = {
    .name = "alert",
    .doc = "An alert rule. Name a default rule to change it.",
    .instances = &alert_rules,
    .size = sizeof(alert_rule_t),
    .settings = alert_keys,
    .preset = default_rules,
    .check = check_rule,
};

static const setting_t webhook_keys[] = {
    {SETTING(webhook_t, url, TEXT), .required = true, .doc = "Where alerts are posted."},
    {SETTING(webhook_t, format, CHOICE), .fallback = "json",
     .choices = (const char *const[]){"json", "slack", "dingtalk", "feishu", "wecom", nullptr},
     .doc = "What the receiver expects."},
    {SETTING(webhook_t, secret, TEXT),
     .doc = "Signs each message, for `json`, DingTalk and Feishu."},
    {SETTING(webhook_t, severity, CHOICE), .fallback = "warning", .choices = severity_names,
     .doc = "The least severity that it gets."},
    {SETTING(webhook_t, interval, DURATION), .fallback = "3s", .max = HOUR,
     .doc = "The least time between two messages. What happens in between goes into one."},
    {SETTING(webhook_t, ca_file, PATH),
     .doc = "The roots that its certificate is checked against; the system's by default."},
    {SETTING(webhook_t, proxy, TEXT), .doc = "An outbound proxy, written as for a provider."},
    {},
};

static bool check_webhook(task_t *task, const char *, void *values)
{
    const webhook_t *webhook = values;
    str_t url = str_from(webhook->url);
    const char *host = nullptr;
    const char *port = nullptr;
    size_t count = 0;

    for (const settings_instance_t *each = webhooks; each != nullptr; each = each->next) {
        count++;
    }
    if (count > MAX_WEBHOOKS) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "there may be at most %d webhooks", MAX_WEBHOOKS);
    }
    if (webhook->secret != nullptr &&
        (webhook->format == WEBHOOK_SLACK || webhook->format == WEBHOOK_WECOM)) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "this format takes no secret");
    }
    return ((str_take_prefix(&url, "https://") || str_take_prefix(&url, "http://")) &&
            client_split_url(&task->arena, webhook->url, &host, &port)) ||
           FAIL(task, PROBLEM_INVALID_FIELD, "url must be an http:// or https:// URL");
}

const settings_section_t webhook_section = {
    .name = "webhook",
    .doc = "A receiver of alerts.",
    .instances = &webhooks,
    .size = sizeof(webhook_t),
    .settings = webhook_keys,
    .check = check_webhook,
};
