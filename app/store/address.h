/* Where a database server listens. */
#pragma once

#include "base/settings.h"

typedef struct {
    const char *name;   /* for messages and metrics */
    const char *socket; /* or null for TCP */
    const char *host;
    uint16_t port;
} address_t;

typedef struct {
    address_t *at;
    size_t count;
} addresses_t;

constexpr int ADDRESSES_MAX = 16;

/* Adds those of the setting `key` to `addresses`, which starts out zeroed. */
[[nodiscard]] bool addresses_add(task_t *task, arena_t *arena, addresses_t *addresses,
                                 const char *key, setting_list_t texts, uint16_t usual_port);
