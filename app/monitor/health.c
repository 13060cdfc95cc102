#include "monitor/health.h"

#include <stdatomic.h>

#include "base/host.h"
#include "base/service.h"
#include "cache/cache.h"
#include "cache/snapshot.h"
#include "monitor/settings.h"
#include "store/pool.h"

constexpr usec_t BEAT_INTERVAL = 250 * MILLISECOND;
constexpr usec_t SILENCE = 2 * SECOND;

/* A host serves clients without the admin pool, which is the last. */
constexpr int CLIENT_POOLS = POOL_COUNT - 1;

const char *const pool_names[] = {"list", "entity", "push", "admin", nullptr};

/* In shared memory: when each pool was last heard from, on the steady clock. */
static _Atomic usec_t *beats;

static bool serves_hot_set;

static bool beat(task_t *, const void *slot, bool *)
{
    *(_Atomic usec_t *)slot = clock_steady();
    return true;
}

bool health_start(task_t *task, size_t pool, bool has_hot_routes)
{
    serves_hot_set = has_hot_routes;
    beats = host_share(task, "health", POOL_COUNT * sizeof(*beats), nullptr);
    if (beats == nullptr) {
        return false;
    }
    beats[pool] = clock_steady();
    service_add_duty(&(duty_t){.name = "heartbeat",
                               .interval = BEAT_INTERVAL,
                               .step = beat,
                               .arg = (const void *)&beats[pool]});
    return true;
}

health_t health_check(task_t *task, bool whole_host)
{
    health_t health = {};
    size_t count = 0;

    for (size_t pool = 0; whole_host && pool < CLIENT_POOLS; pool++) {
        const bool is_silent = beats[pool] == 0 || clock_steady() - beats[pool] > SILENCE;

        if (is_silent && monitor_expects(pool_names[pool], true)) {
            health.down[count++] = pool_names[pool];
        }
    }

    health.ready = count == 0;
    if (!pool_is_available() || !cache_has_started()) {
        health.down[count++] = "mysql";
        health.ready &= serves_hot_set && snapshot_refresh(task);
    }
    if (cache_nodes_down() > 0) {
        health.down[count] = "memcached";
    }
    return health;
}
