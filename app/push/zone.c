#include "push/zone.h"

#include <ctype.h>
#include <glib.h>
#include <pthread.h>

#include "push/word.h"

constexpr int MAX_NAME = 64;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards `known` */
static GHashTable *known; /* only names that are zones, so it is bounded */

/* GLib would also take a path or a POSIX rule, and reads the sign of `GMT+8` the POSIX way. */
static GTimeZone *load(const char *name)
{
    str_t rest = str_from(name);

    if (!str_take_prefix(&rest, "GMT")) {
        str_take_prefix(&rest, "UTC");
    }
    if (rest.len == sizeof("+08:00") - 1 && (rest.ptr[0] == '+' || rest.ptr[0] == '-')) {
        return word_is_plain(rest, "+-:") ? g_time_zone_new_identifier(rest.ptr) : nullptr;
    }
    if (!isupper((unsigned char)name[0]) || !word_is_plain(str_from(name), "/_+-") ||
        strstr(name, "//") != nullptr) {
        return nullptr;
    }

    char *path = g_build_filename("/usr/share/zoneinfo", name, nullptr);
    GTimeZone *zone =
        g_file_test(path, G_FILE_TEST_IS_REGULAR) ? g_time_zone_new_identifier(path) : nullptr;

    g_free(path);
    return zone;
}

const zone_t *zone_find(str_t name)
{
    char text[MAX_NAME + 1] = {};

    if (name.len == 0 || name.len > MAX_NAME) {
        return nullptr;
    }
    memcpy(text, name.ptr, name.len);

    pthread_mutex_lock(&lock);
    if (known == nullptr) {
        known = g_hash_table_new(g_str_hash, g_str_equal);
    }

    GTimeZone *zone = g_hash_table_lookup(known, text);

    if (zone == nullptr) {
        zone = load(text);
        if (zone != nullptr) {
            g_hash_table_insert(known, g_strdup(text), zone);
        }
    }
    pthread_mutex_unlock(&lock);
    return (const zone_t *)zone;
}

const char *zone_check(str_t name)
{
    return zone_find(name) != nullptr ? nullptr : "a time zone such as Asia/Shanghai or +08:00";
}

usec_t zone_wall_time(const zone_t *zone, usec_t instant)
{
    GTimeZone *rules = (GTimeZone *)zone;

    if (zone == nullptr) {
        return instant;
    }

    const int interval = g_time_zone_find_interval(rules, G_TIME_TYPE_UNIVERSAL, instant / SECOND);

    return instant + g_time_zone_get_offset(rules, interval) * SECOND;
}

usec_t zone_instant(const zone_t *zone, usec_t wall)
{
    GTimeZone *rules = (GTimeZone *)zone;
    gint64 seconds = wall / SECOND;

    if (zone == nullptr) {
        return wall;
    }

    const int interval = g_time_zone_adjust_time(rules, G_TIME_TYPE_DAYLIGHT, &seconds);

    return (seconds - g_time_zone_get_offset(rules, interval)) * SECOND + wall % SECOND;
}
