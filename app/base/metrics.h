/*
 * Metrics, declared once. They live in the memory that a host's processes share, so they cover all
 * of them and outlive a crash. No call waits or takes a lock. Before metrics_open(), as in a
 * command, updates do nothing.
 */
#pragma once

#include "base/task.h"

/*
 * X(name here, name in Prometheus after `belfry_`, kind, labels, help). A name with `_seconds`
 * takes microseconds.
 */
#define METRICS(X)                                                                                 \
    X(USERS, "concurrent_users", GAUGE, "", "Distinct signed-in users in the last five minutes.")  \
    X(RESPONSE_TIME, "response_seconds", HISTOGRAM, "kind",                                        \
      "Time in a pool of reads and of writes, less health checks and the admin pool's own.")       \
    X(SERVER_ERRORS, "server_errors_total", COUNTER, "", "Of those requests, the ones with 5xx.")  \
    X(DEGRADED, "degraded_replies_total", COUNTER, "", "And the ones answered from the hot set.")  \
    X(ROUTE_TIME, "route_seconds", HISTOGRAM, "method,route", "Time in a pool, by route.")         \
    X(REQUESTS, "requests_total", COUNTER, "method,route,status", "Requests that pools answered.") \
    X(STATEMENTS, "mysql_statements_total", COUNTER, "", "Requests' round trips to MySQL.")        \
    X(MYSQL_TIME, "mysql_seconds_total", COUNTER, "", "Time that requests waited for MySQL.")      \
    X(REPLICA_LAG, "replica_lag_seconds", GAUGE, "node", "How far a read replica is behind.")      \
    X(MEMCACHED_TIME, "memcached_seconds_total", COUNTER, "",                                      \
      "Time that requests waited for Memcached.")                                                  \
    X(CACHE_LOOKUPS, "cache_lookups_total", COUNTER, "", "Keys that requests looked up.")          \
    X(CACHE_MISSES, "cache_misses_total", COUNTER, "",                                             \
      "Of those, the ones that process memory lacked.")                                            \
    X(CACHE_LOADS, "cache_loads_total", COUNTER, "", "Of those, the ones loaded from MySQL.")      \
    X(BREAKER_OPEN, "breaker_open", FLAG, "dependency,node",                                       \
      "1 while a process has the dependency out of service.")                                      \
    X(BREAKER_TRIPS, "breaker_trips_total", COUNTER, "dependency,node",                            \
      "Times that a process took the dependency out of service.")                                  \
    X(PROCESSES, "processes", GAUGE, "role", "Processes that are running and not frozen.")         \
    X(CRASHES, "crashes_total", COUNTER, "role", "Processes that ended without a clean stop.")     \
    X(RESTARTS, "restarts_total", COUNTER, "role", "Processes that replaced one that had ended.")  \
    X(CPU, "host_cpu_percent", GAUGE, "", "Busy share of all cores in the last ten seconds.")      \
    X(MEMORY, "host_memory_bytes", GAUGE, "state", "The host's memory: `used` and `available`.")   \
    X(DISK, "host_disk_bytes", GAUGE, "path,state", "Watched disks: `used` and `available`.")      \
    X(HOSTS_DIFFER, "hosts_differ", GAUGE, "setting", "1 while another host has it otherwise.")    \
    X(CLOCK_SKEW, "clock_skew_seconds", GAUGE, "", "How far this host's clock is off MySQL's.")    \
    X(QUEUE_DEPTH, "queue_depth", GAUGE, "queue", "Work that is due and waiting.")                 \
    X(QUEUE_AGE, "queue_age_seconds", GAUGE, "queue", "How long the oldest of it has waited.")     \
    X(PUSH_OUTCOMES, "push_outcomes_total", COUNTER, "provider,outcome",                           \
      "Devices whose push this host's senders settled.")                                           \
    X(PROVIDER_HALTED, "provider_halted", FLAG, "provider",                                        \
      "1 while a push provider is halted because it refuses everything.")                          \
    X(CERTIFICATE_DUE, "certificate_due", FLAG, "site",                                            \
      "1 while the certificate of the private stack's public site is missing or near its end.")    \
    X(LOG_DROPPED, "log_dropped_lines_total", COUNTER, "destination",                              \
      "Log lines that found no room on their way to a destination.")                               \
    X(ALERTS, "alerts_firing", GAUGE, "alert", "Subjects for which the alert is firing.")          \
    X(WEBHOOK_FAILURES, "webhook_failures_total", COUNTER, "webhook",                              \
      "Attempts to deliver alerts that failed.")

typedef enum {
#define X(name, exported, kind, labels, help) METRIC_##name,
    METRICS(X)
#undef X
    METRIC_COUNT
} metric_t;

typedef enum {
    METRIC_IS_COUNTER,
    METRIC_IS_GAUGE,
    METRIC_IS_FLAG, /* a gauge that falls back to 0 by itself, so a dead process leaves none set */
    METRIC_IS_HISTOGRAM,
} metric_kind_t;

typedef struct {
    const char *name;
    metric_kind_t kind;
    const char *labels; /* their names, separated by commas */
    const char *help;
} metric_info_t;

extern const metric_info_t metric_table[METRIC_COUNT];

constexpr int METRIC_MAX_LABELS = 3;
constexpr int METRIC_BUCKETS = 15;

/* The upper bound of each bucket of a histogram but the last, which has none. */
extern const usec_t metric_bounds[METRIC_BUCKETS - 1];

/* The values of a metric's labels, in the table's order. Never let a client choose one. */
typedef struct {
    const char *at[METRIC_MAX_LABELS];
} labels_t;

#define LABELS(...) ((labels_t){{__VA_ARGS__}})
#define NO_LABELS LABELS(nullptr)

[[nodiscard]] bool metrics_open(task_t *task);

/* Makes a series show, as zero, before its first update. */
void metric_declare(metric_t metric, labels_t labels);

/* One for each kind. */
void metric_add(metric_t counter, labels_t labels, int64_t amount);
void metric_set(metric_t gauge, labels_t labels, int64_t value);
void metric_raise(metric_t flag, labels_t labels, usec_t duration);
void metric_observe(metric_t histogram, labels_t labels, usec_t duration);

/* A copy of one series. */
typedef struct {
    labels_t labels; /* empty where there is none */
    int64_t value;   /* of a histogram, the sum */
    int64_t count;   /* the rest is for histograms */
    int64_t buckets[METRIC_BUCKETS];
} series_t;

typedef struct {
    series_t *at;
    size_t count;
} series_list_t;

/* All zero if it does not exist. */
series_t metric_get(metric_t metric, labels_t labels);

/* Every series of a metric, ordered by their labels. */
series_list_t metric_list(arena_t *arena, metric_t metric);
