/* Counts of devices by the values of their traits, in bounded space. */
#pragma once

#include "base/buf.h"
#include "push/lookup.h"

/* Stored. */
typedef enum {
    BY_PLATFORM,
    BY_APP_VERSION,
    BY_OS_VERSION,
    BY_PROVIDER,
    BY_SWITCH,
    FACETS,
} facet_t;

/* Clients choose these texts. A value that finds no room stays out, so each count is exact. */
constexpr int BREAKDOWN_MAX_VALUES = 1000;

typedef struct {
    uint64_t devices;
    uint64_t reachable; /* with push on and a live token */
} headcount_t;

typedef struct {
    str_t platform; /* of a version; otherwise empty */
    str_t value;
    headcount_t count;
} share_t;

typedef struct {
    share_t *at;
    size_t count;
    lookup_t by_value;
} shares_t;

typedef struct {
    arena_t *arena;
    headcount_t total;
    shares_t facets[FACETS];
} breakdown_t;

/* From what breakdown_pack() gave, or empty from no bytes. */
breakdown_t breakdown_unpack(arena_t *arena, str_t packed);

/* It borrows the share's texts. */
void breakdown_add(breakdown_t *breakdown, facet_t facet, share_t share);

/* The total, then each share with its facet, as numbers and bytes, the largest of a facet first. */
str_t breakdown_pack(const breakdown_t *breakdown);
