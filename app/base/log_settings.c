#include "base/log_settings.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/log_remote.h"

log_settings_t log_settings;

static const setting_t keys[] = {
    {SETTING(log_settings_t, dir, PATH), .fallback = "/var/log/belfry",
     .doc = "Holds `access.log` and `error.log`, which all roles of a host share."},
    {SETTING(log_settings_t, budget, SIZE), .fallback = "2G", .min = 1 << 20,
     .doc = "The most that they take with their rotated files. An eighth is kept for errors."},
    {SETTING(log_settings_t, buffer, SIZE), .fallback = "8M", .min = 16 << 10, .max = 1 << 30,
     .doc =
         "Lines that may queue for each destination of a process. More are dropped and counted."},
    {SETTING(log_settings_t, access, FLAG), .fallback = "yes",
     .doc = "Whether each request leaves a line."},
    {SETTING(log_settings_t, host, TEXT),
     .doc = "This host's name in forwarded lines and in alerts; the system's by default."},
    {SETTING(log_settings_t, syslog, TEXT),
     .doc = "Also sends lines to syslog: `/dev/log`, or HOST:PORT over UDP."},
    {SETTING(log_settings_t, collector, TEXT),
     .doc = "Also sends lines to `belfry logs --listen` or another reader of JSON lines: HOST:PORT "
            "over TCP, or a socket path."},
    {SETTING(log_settings_t, forward, CHOICE), .fallback = "all",
     .choices = (const char *const[]){"all", "errors", nullptr},
     .doc = "Which lines go to syslog and the collector."},
    {},
};

static bool check_address(task_t *task, const char *key, const char *address)
{
    return address == nullptr || log_remote_is_address(address) ||
           FAIL(task, PROBLEM_INVALID_FIELD, "%s must be HOST:PORT or a socket's absolute path",
                key);
}

static bool check(task_t *task, const char *, void *)
{
    static char system_name[HOST_NAME_MAX + 1];
    static char plain_dir[PATH_MAX];

    if (log_settings.host == nullptr) {
        gethostname(system_name, HOST_NAME_MAX);
        log_settings.host = system_name;
    }
    if (log_settings.dir == nullptr) {
        return FAIL(task, PROBLEM_MISSING_FIELD, "dir must not be empty");
    }

    /* The folder is named in metrics and alerts. */
    if (realpath(log_settings.dir, plain_dir) != nullptr) {
        log_settings.dir = plain_dir;
    }
    return check_address(task, "syslog", log_settings.syslog) &&
           check_address(task, "collector", log_settings.collector);
}

const settings_section_t log_section = {
    .name = "log",
    .doc = "Logs, as JSON lines.",
    .values = &log_settings,
    .settings = keys,
    .check = check,
};
