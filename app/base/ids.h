/* Lists of ids. An id is a uint64_t, and 0 means none. */
#pragma once

#include "base/arena.h"

/* A zeroed list is empty. */
typedef struct {
    uint64_t *at;
    size_t count;
    size_t capacity; /* 0 when `at` is borrowed */
} ids_t;

/* A list that borrows one variable. */
#define IDS_ONE(id) ((ids_t){.at = (uint64_t[]){id}, .count = 1})

void ids_add(arena_t *arena, ids_t *ids, uint64_t id);

/* Sorts in place and drops repeats. */
void ids_sort_unique(ids_t *ids);

/* The place of `id` in a sorted list, or -1. */
ptrdiff_t ids_find(ids_t sorted, uint64_t id);

static inline bool ids_contain(ids_t sorted, uint64_t id)
{
    return ids_find(sorted, id) >= 0;
}
