#include "store/settings.h"

#include <inttypes.h>

store_settings_t store_settings;
analytics_settings_t analytics_settings;

/* Addresses live as long as the process. */
static arena_t keep;

/* The start of a row for a member of the section's `login`. */
#define LOGIN_SETTING(owner, member, kind) \
    .name = #member, .type = SETTING_##kind, .offset = offsetof(owner, login.member)

/* The name goes into SQL as it is. */
static bool check_login(task_t *task, const login_t *login)
{
    static const char plain[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-";
    const char *group = login->resource_group;

    return group == nullptr || group[strspn(group, plain)] == '\0' ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "resource_group may hold only letters, digits, _ and -");
}

static bool check(task_t *task, const char *, void *values)
{
    store_settings_t *mysql = values;
    const char *host = mysql->host != nullptr ? mysql->host : "localhost";
    address_t *first = ARENA_NEW(&keep, address_t, ADDRESSES_MAX);

    *first = (address_t){.name = mysql->socket, .socket = mysql->socket};
    if (mysql->socket == nullptr) {
        *first = (address_t){.name = str_printf(&keep, "%s:%" PRId64, host, mysql->port).ptr,
                             .host = host,
                             .port = (uint16_t)mysql->port};
    }
    mysql->primaries = (addresses_t){first, 1};
    mysql->replica_addresses = (addresses_t){};
    mysql->scan_login = mysql->login;
    mysql->scan_login.follower_read = mysql->follower_read;
    return check_login(task, &mysql->login) &&
           addresses_add(task, &keep, &mysql->replica_addresses, "replicas", mysql->replicas,
                         (uint16_t)mysql->port) &&
           addresses_add(task, &keep, &mysql->primaries, "failover", mysql->failover,
                         (uint16_t)mysql->port);
}

static const setting_t settings[] = {
    {SETTING(store_settings_t, socket, PATH), .doc = "A Unix socket, used instead of `host`."},
    {SETTING(store_settings_t, host, TEXT), .fallback = "127.0.0.1",
     .doc = "The server's address."},
    {SETTING(store_settings_t, port, NUMBER), .fallback = "3306", .min = 1, .max = 65535,
     .doc = "The server's port."},
    {SETTING(store_settings_t, failover, LIST),
     .doc = "Other servers that may become the primary, as HOST, HOST:PORT or socket paths. Only "
            "one is written to at a time."},
    {SETTING(store_settings_t, replicas, LIST),
     .doc = "Read replicas, spelled likewise. They take the cache's loads, broadcast scans and "
            "estimates, whenever they are fresh enough."},
    {SETTING(store_settings_t, max_lag, DURATION), .fallback = "5s", .min = 1 * SECOND,
     .max = 30 * SECOND, .doc = "A replica that is further behind is taken out of use."},
    {LOGIN_SETTING(store_settings_t, user, TEXT), .fallback = "belfry", .doc = "The account."},
    {LOGIN_SETTING(store_settings_t, password, TEXT), .doc = "Its password."},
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
    {LOGIN_SETTING(store_settings_t, resource_group, TEXT),
     .doc = "The resource group of TiDB or MySQL that its sessions join."},
    {SETTING(store_settings_t, follower_read, FLAG), .fallback = "no",
     .doc = "On TiDB, broadcast scans and estimates read from followers."},
    {},
};

const settings_section_t store_section = {
    .name = "mysql",
    .doc = "The database: MariaDB, MySQL or TiDB.",
    .values = &store_settings,
    .settings = settings,
    .check = check,
};

static bool check_analytics(task_t *task, const char *, void *values)
{
    analytics_settings_t *analytics = values;
    login_t *login = &analytics->login;
    addresses_t parsed = {};

    if (login->user == nullptr && login->password != nullptr) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "password needs a user");
    }
    if (login->user == nullptr) {
        login->user = store_settings.login.user;
        login->password = store_settings.login.password;
    }
    if (analytics->server != nullptr) {
        if (!addresses_add(task, &keep, &parsed, "server", (setting_list_t){&analytics->server, 1},
                           (uint16_t)store_settings.port)) {
            return false;
        }
        analytics->address = *parsed.at;
    }
    return check_login(task, login);
}

static const setting_t analytics_keys[] = {
    {SETTING(analytics_settings_t, server, TEXT),
     .doc =
         "A replica for this work alone, as HOST, HOST:PORT or a socket path. Without it, one of "
         "`[mysql] replicas` is used, or else the primary."},
    {LOGIN_SETTING(analytics_settings_t, user, TEXT),
     .doc = "The account, which needs only SELECT. By default that of `[mysql]`."},
    {LOGIN_SETTING(analytics_settings_t, password, TEXT), .doc = "Its password."},
    {LOGIN_SETTING(analytics_settings_t, init_sql, TEXT),
     .doc = "Statements that begin each session, separated by `;`."},
    {SETTING(analytics_settings_t, connections, NUMBER), .fallback = "2", .min = 1, .max = 64,
     .doc = "Statements that run at a time on a server, from all hosts together. The rest wait."},
    {SETTING(analytics_settings_t, timeout, DURATION), .fallback = "60s", .min = 2 * SECOND,
     .doc = "The longest wait for a statement, for a connection, or for `server` to catch up."},
    {LOGIN_SETTING(analytics_settings_t, resource_group, TEXT),
     .doc = "The resource group of TiDB or MySQL that its sessions join."},
    {LOGIN_SETTING(analytics_settings_t, follower_read, FLAG), .fallback = "no",
     .doc = "On TiDB, it reads from followers."},
    {},
};

const settings_section_t analytics_section = {
    .name = "analytics",
    .doc = "The connection for device reports and exports. The database and TLS are those of "
           "`[mysql]`.",
    .values = &analytics_settings,
    .settings = analytics_keys,
    .check = check_analytics,
};
