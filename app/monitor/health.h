/* What is up on this host, as load balancers ask it. */
#pragma once

#include "base/task.h"

/* Ends in null. In the order of the bits of pool_kind_t. */
extern const char *const pool_names[];

constexpr int POOL_COUNT = 4;

/* Starts the duty by which the host knows that a process of this pool is alive. */
[[nodiscard]] bool health_start(task_t *task, size_t pool, bool has_hot_routes);

typedef struct {
    bool ready;
    const char *down[POOL_COUNT + 3]; /* pools, `mysql` and `memcached`; ends in null */
} health_t;

/*
 * Of this process, or with `whole_host` of every pool too. Memcached is not needed, and neither is
 * MySQL by a pool that has a hot set to serve.
 */
health_t health_check(task_t *task, bool whole_host);
