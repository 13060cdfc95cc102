#include "cache/settings.h"

#include "base/endpoint.h"

cache_settings_t cache_settings;
hot_settings_t hot_settings;

static bool check(task_t *task, const char *, void *)
{
    const setting_list_t *servers = &cache_settings.servers;

    for (size_t i = 0; i < servers->count; i++) {
        if (!endpoint_parse(servers->at[i], 0, &(endpoint_t){})) {
            return FAIL(task, PROBLEM_INVALID_FIELD,
                        "servers: %s is neither HOST:PORT nor an absolute path", servers->at[i]);
        }
    }
    return servers->count <= CACHE_MAX_NODES ||
           FAIL(task, PROBLEM_INVALID_FIELD, "servers: at most %d are possible", CACHE_MAX_NODES);
}

static const setting_t settings[] = {
    {SETTING(cache_settings_t, servers, LIST), .fallback = "127.0.0.1:11211",
     .doc = "Memcached nodes, as HOST:PORT or socket paths. Spell them alike on every host."},
    {SETTING(cache_settings_t, memory, SIZE), .fallback = "256M", .min = 1 << 20,
     .doc = "The most that one process keeps in its own memory."},
    {SETTING(cache_settings_t, ttl, DURATION), .fallback = "1h", .min = 2 * SECOND, .max = 29 * DAY,
     .doc = "How long an unchanged record is kept, less up to a quarter. Freshness does not depend "
            "on it."},
    {SETTING(cache_settings_t, timeout, DURATION), .fallback = "500ms", .min = 10 * MILLISECOND,
     .max = 10 * SECOND, .doc = "The longest wait for a Memcached node."},
    {SETTING(cache_settings_t, patience, DURATION), .fallback = "1s",
     .doc = "How long a node may fail before it is taken out of service. Until then, writes to its "
            "keys get 503."},
    {},
};

const settings_section_t cache_section = {
    .name = "cache",
    .doc = "The process tier and Memcached.",
    .values = &cache_settings,
    .settings = settings,
    .check = check,
};

static const setting_t hot_keys[] = {
    {SETTING(hot_settings_t, dir, PATH),
     .doc = "Where the host keeps it; by default `run_dir`. Name a folder on disk for it to "
            "outlast a reboot."},
    {SETTING(hot_settings_t, items, NUMBER), .fallback = "1000", .min = 1, .max = 1000,
     .doc = "How many of the trending items it holds."},
    {SETTING(hot_settings_t, interval, DURATION), .fallback = "5s", .min = 50 * MILLISECOND,
     .doc = "How often it is made anew."},
    {SETTING(hot_settings_t, max_age, DURATION), .fallback = "24h", .min = SECOND,
     .doc = "An older one is not used, because other hosts may have deleted what it holds."},
    {},
};

const settings_section_t hot_section = {
    .name = "hot",
    .doc = "The hot set, which is served when MySQL is not there.",
    .values = &hot_settings,
    .settings = hot_keys,
};
