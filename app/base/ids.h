/* Lists of ids. An id is a uint64_t, and 0 means none. */
#pragma once

#include "base/str.h"

/* A zeroed list is empty. */
typedef struct {
    uint64_t *at;
    size_t count;
    size_t capacity; /* 0 when `at` is borrowed */
} ids_t;

/* A list that borrows one variable. */
#define IDS_ONE(id) ((ids_t){.at = (uint64_t[]){id}, .count = 1})

void ids_add(arena_t *arena, ids_t *ids, uint64_t id);

ids_t ids_copy(arena_t *arena, ids_t ids);

/* The numbers from 0 up, such as all the shards of an index. */
ids_t ids_below(arena_t *arena, size_t count);

void ids_sort(ids_t *ids);

/* Sorts and drops repeats. */
void ids_sort_unique(ids_t *ids);

/* The place of `id` in a sorted list, or -1. */
ptrdiff_t ids_find(ids_t sorted, uint64_t id);

static inline bool ids_contain(ids_t sorted, uint64_t id)
{
    return ids_find(sorted, id) >= 0;
}

/* A list as bytes, 8 an id, for blobs and cache values. Both borrow; the bytes must be aligned. */
static inline str_t ids_bytes(ids_t ids)
{
    return (str_t){(const char *)ids.at, ids.count * sizeof(*ids.at)};
}

static inline ids_t ids_from_bytes(str_t bytes)
{
    return (ids_t){.at = (uint64_t *)bytes.ptr, .count = bytes.len / sizeof(uint64_t)};
}
