/*
 * The roll of running hosts, by which they notice that one is set up otherwise than the rest. No
 * work is shared out by it, and a host that stops signing drops off.
 */
#pragma once

#include "store/db.h"

/* What all hosts must have alike. */
typedef enum {
    COMMON_SECRET,
    COMMON_CACHE,
    COMMON_MEDIA,
    COMMON_COUNT,
} common_t;

typedef struct {
    const char *name;
    const char *version;
    const char *roles;
    uint64_t prints[COMMON_COUNT]; /* fingerprints; 0 for what it does not use */
    bool is_this;
} host_t;

typedef struct {
    const host_t *at;
    size_t count;
} hosts_t;

/* Puts this host on the roll for a while. */
[[nodiscard]] bool hosts_sign(task_t *task, const char *roles, const uint64_t prints[COMMON_COUNT],
                              usec_t lifetime);

/* Takes every host off the roll. Those that run sign again. */
[[nodiscard]] bool hosts_clear(task_t *task);

/* In the order of their names. */
[[nodiscard]] bool hosts_list(task_t *task, hosts_t *hosts);

/* The first other host that has another fingerprint of this thing, or null. */
const host_t *hosts_find_unlike(hosts_t hosts, common_t thing, uint64_t print);

/* The least by which this host's clock is off the database's, given the time that asking takes. */
[[nodiscard]] bool hosts_clock_skew(task_t *task, usec_t *skew);
