#include "store/settings.h"

store_settings_t store_settings;

static const setting_t settings[] = {
    {SETTING(store_settings_t, socket, PATH), .doc = "A Unix socket, used instead of `host`."},
    {SETTING(store_settings_t, host, TEXT), .fallback = "127.0.0.1",
     .doc = "The server's address."},
    {SETTING(store_settings_t, port, NUMBER), .fallback = "3306", .min = 1, .max = 65535,
     .doc = "The server's port."},
    {SETTING(store_settings_t, user, TEXT), .fallback = "belfry", .doc = "The account."},
    {SETTING(store_settings_t, password, TEXT), .doc = "Its password."},
    {SETTING(store_settings_t, database, TEXT), .fallback = "belfry",
     .doc = "The database, which must exist."},
    {SETTING(store_settings_t, ca_file, PATH),
     .doc = "Requires TLS, and checks the server's certificate and name against these roots."},
    {SETTING(store_settings_t, connections, NUMBER), .fallback = "12", .min = 1, .max = 1024,
     .doc = "Connections that one process uses for requests. Keep it below the pool's threads, so "
            "that cached reads go on when MySQL stalls."},
    {SETTING(store_settings_t, timeout, DURATION), .fallback = "5s", .min = 2 * SECOND,
     .doc = "The longest wait for a statement of a request."},
    {SETTING(store_settings_t, bulk_timeout, DURATION), .fallback = "60s", .min = 2 * SECOND,
     .doc = "The same for background roles and commands."},
    {0},
};

const settings_section_t store_section = {
    .name = "mysql",
    .doc = "The database: MariaDB, MySQL or TiDB.",
    .values = &store_settings,
    .settings = settings,
};
