/* What alerts can watch. Reading these needs nothing but the host's shared memory. */
#pragma once

#include "base/task.h"

/* X(name here, name in the settings, what a value means). `$s` is the subject, `$v` the value. */
#define FIGURES(X)                                                            \
    X(USERS, "users", "there are $v concurrent users")                        \
    X(READ_MS, "read_ms", "reads take $v ms on average")                      \
    X(WRITE_MS, "write_ms", "writes take $v ms on average")                   \
    X(REQUEST_RATE, "requests_per_second", "$v requests arrive a second")     \
    X(ERRORS, "error_percent", "$v% of requests fail with 5xx")               \
    X(CACHE_HITS, "cache_hit_percent", "the cache answers $v% of look-ups")   \
    X(CPU, "cpu_percent", "the CPU is $v% busy")                              \
    X(MEMORY, "memory_percent", "memory is $v% full")                         \
    X(DISK, "disk_percent", "the disk of $s is $v% full")                     \
    X(QUEUE_DEPTH, "queue_depth", "$v wait in the queue $s")                  \
    X(QUEUE_AGE, "queue_age_seconds", "work has waited $v s in the queue $s") \
    X(LOG_DROPPED, "log_dropped", "$v log lines were dropped in ten seconds") \
    X(BREAKER_OPEN, "breaker_open", "$s is out of service")                   \
    X(PROVIDER_HALTED, "provider_halted", "the push provider $s is halted")   \
    X(CERTIFICATE_DUE, "certificate_due", "$s needs a new certificate")       \
    X(HOSTS_DIFFER, "hosts_differ", "the hosts differ in their $s")           \
    X(CLOCK_SKEW, "clock_skew_ms", "the clock is $v ms off MySQL's")          \
    X(ROLE_DOWN, "role_down", "no $s process is running")                     \
    X(CRASHED, "crashed", "a process of the $s role has crashed")             \
    X(FROZEN, "frozen", "a process of the $s role is frozen")

typedef enum {
#define X(name, setting, meaning) FIGURE_##name,
    FIGURES(X)
#undef X
    FIGURE_COUNT
} figure_t;

/* Ends in null. */
extern const char *const figure_names[];

typedef struct {
    figure_t figure;
    const char *subject; /* a role, queue, dependency and so on; empty for the host as a whole */
    double value;
} reading_t;

/* A figure for which there was nothing to measure is left out. */
typedef struct {
    const reading_t *at;
    size_t count;
} readings_t;

readings_t figures_read(arena_t *arena);

/* Says in words what a reading means. */
void figure_describe(buf_t *out, const reading_t *reading);
