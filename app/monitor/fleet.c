#include "monitor/fleet.h"

#include "base/metrics.h"
#include "cache/settings.h"
#include "media/blob.h"
#include "monitor/census.h"
#include "monitor/settings.h"

/* Turns that a host may miss before it drops off the roll. */
constexpr int MISSED_TURNS = 3;

static const struct {
    const char *subject; /* of the metric */
    const char *fault;
} commons[COMMON_COUNT] = {
    [COMMON_SECRET] = {"secret", "it has another [belfry] secret, so each refuses the other's "
                                 "tokens and keys"},
    [COMMON_CACHE] = {"cache", "it has other [cache] servers, or spells them otherwise"},
    [COMMON_MEDIA] = {"media", "it has another media store, so uploads are refused: use one S3 "
                               "bucket, or one folder that both mount"},
};

static const char *const media_roles[] = {"entity", "worker", "transcoder", nullptr};

static uint64_t secret_print(void)
{
    const digest_t tag = crypto_sign(STR("fingerprint"), STR(""));

    return str_hash(STR_OF(tag), 0);
}

/* Keys find their node whatever the order of the list. */
static uint64_t cache_print(void)
{
    uint64_t print = 0;

    for (size_t i = 0; i < cache_settings.servers.count; i++) {
        print ^= str_hash(str_from(cache_settings.servers.at[i]), 0);
    }
    return print;
}

static const char *running_roles(arena_t *arena, bool *handles_media)
{
    role_state_t roles[CENSUS_ROLES];
    buf_t names = {.arena = arena};

    census_take(roles);
    for (const role_state_t *role = roles; role < roles + CENSUS_ROLES; role++) {
        if (role->running > 0) {
            buf_printf(&names, "%s%s", names.len > 0 ? ", " : "", role->name);
            *handles_media |= str_index(str_from(role->name), media_roles) >= 0;
        }
    }
    return buf_text(&names);
}

static bool expects_media_role(void)
{
    const char *const *role = media_roles;

    while (*role != nullptr && !monitor_expects(*role, true)) {
        role++;
    }
    return *role != nullptr;
}

static void take_prints(arena_t *arena, bool handles_media, uint64_t prints[COMMON_COUNT])
{
    prints[COMMON_SECRET] = secret_print();
    prints[COMMON_CACHE] = cache_print();
    prints[COMMON_MEDIA] = handles_media ? blob_store()->print(arena) : 0;
}

/* A deployment that has no media need not share a store for it. */
static bool overlook_unused_store(task_t *task, uint64_t prints[COMMON_COUNT])
{
    uint64_t has_media = 0;
    const bool ok = db_select_number(task, &has_media, SQL("SELECT 1 FROM media LIMIT 1"));

    prints[COMMON_MEDIA] = has_media ? prints[COMMON_MEDIA] : 0;
    return ok;
}

bool fleet_measure(task_t *task)
{
    bool handles_media = false;
    const char *roles = running_roles(&task->arena, &handles_media);
    uint64_t prints[COMMON_COUNT];
    hosts_t hosts;
    usec_t skew = 0;

    take_prints(&task->arena, handles_media, prints);
    if (!hosts_sign(task, roles, prints, MISSED_TURNS * monitor_settings.queue_interval) ||
        !hosts_list(task, &hosts) || !hosts_clock_skew(task, &skew) ||
        !overlook_unused_store(task, prints)) {
        return false;
    }

    for (common_t thing = 0; thing < COMMON_COUNT; thing++) {
        metric_set(METRIC_HOSTS_DIFFER, LABELS(commons[thing].subject),
                   hosts_find_unlike(hosts, thing, prints[thing]) != nullptr);
    }
    metric_set(METRIC_CLOCK_SKEW, NO_LABELS, skew);
    return true;
}

bool fleet_check_host(task_t *task, const host_t *other)
{
    uint64_t prints[COMMON_COUNT];

    take_prints(&task->arena, expects_media_role(), prints);
    if (!overlook_unused_store(task, prints)) {
        return false;
    }
    for (common_t thing = 0; thing < COMMON_COUNT; thing++) {
        if (hosts_find_unlike((hosts_t){other, 1}, thing, prints[thing]) != nullptr) {
            return FAIL(task, PROBLEM_CONFLICT, "%s", commons[thing].fault);
        }
    }
    return true;
}
