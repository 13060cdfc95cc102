/* A map from bytes to pointers, in an arena. It borrows its keys, and never forgets one. */
#pragma once

#include "base/str.h"

/* `{.arena = a}` is empty. */
typedef struct {
    arena_t *arena;
    struct lookup_slot *slots;
    size_t capacity;
    size_t count;
} lookup_t;

/* Null if the key is absent. */
void *lookup_get(const lookup_t *lookup, str_t key);

void lookup_put(lookup_t *lookup, str_t key, void *value);
