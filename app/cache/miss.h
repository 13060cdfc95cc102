/* What the process tier lacks: fetched from Memcached, or loaded by one thread of one process. */
#pragma once

#include "cache/cache.h"
#include "cache/record.h"

/* Puts each record's value at its index in `values`. Repeated keys get copies of their own. */
[[nodiscard]] bool miss_resolve(task_t *task, const cache_kind_t *kind, record_t *misses,
                                size_t count, str_t *values);

/*
 * Loads the found records that Memcached lacks, so that a node that came back empty spares MySQL.
 * Were they copied from the process tier, the two would renew each other for ever.
 */
[[nodiscard]] bool miss_warm(task_t *task, const cache_kind_t *kind, record_t *records,
                             size_t count);
