/* Memory that is released all at once, so that error paths simply return. One thread at a time. */
#pragma once

#include "base/core.h"

/* A zeroed arena is ready to use. */
typedef struct {
    struct arena_block *blocks; /* newest first */
    struct arena_block *spare;  /* kept across a reset, so a small request never calls malloc */
    char *room;
    size_t room_size;
    struct arena_cleanup *cleanups;
} arena_t;

#define ARENA_NEW(arena, type, count) ((type *)arena_zeroed(arena, count, sizeof(type)))

/* All of these are aligned for any type and never return null. */
[[gnu::returns_nonnull]] void *arena_alloc(arena_t *arena, size_t size);
[[gnu::returns_nonnull]] void *arena_zeroed(arena_t *arena, size_t count, size_t size);
[[gnu::returns_nonnull]] void *arena_copy(arena_t *arena, const void *bytes, size_t size);

/* Calls `release(resource)` at the next reset, latest first. */
void arena_on_reset(arena_t *arena, void (*release)(void *), void *resource);

/* Ends the life of everything allocated; the arena can be used again. */
void arena_reset(arena_t *arena);

/* Resets, and gives back the spare block too. */
void arena_free(arena_t *arena);
