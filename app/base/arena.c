#include "base/arena.h"

#include <stdckdint.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t BLOCK_SIZE = 128 * KIB;

/* Under AddressSanitizer every allocation is a block of its own, so that overruns are seen. */
#ifdef __SANITIZE_ADDRESS__
#define OWN_BLOCK_FROM 0
#else
#define OWN_BLOCK_FROM (BLOCK_SIZE / 2)
#endif

struct arena_block {
    struct arena_block *next;
    size_t size;
    alignas(max_align_t) char bytes[];
};

struct arena_cleanup {
    struct arena_cleanup *next;
    void (*release)(void *);
    void *resource;
};

static char *add_block(arena_t *arena, size_t size)
{
    struct arena_block *block = arena->spare;

    if (block != nullptr && size == BLOCK_SIZE) {
        arena->spare = nullptr;
    } else {
        ENSURE(size < SIZE_MAX / 2);
        block = heap_resize(nullptr, sizeof(*block) + size);
    }

    block->size = size;
    block->next = arena->blocks;
    arena->blocks = block;
    return block->bytes;
}

void *arena_alloc(arena_t *arena, size_t size)
{
    const size_t own_block_from = OWN_BLOCK_FROM;

    if (size >= own_block_from) {
        return add_block(arena, size);
    }

    size = roundup(size, alignof(max_align_t));
    if (arena->room == nullptr || size > arena->room_size) {
        arena->room = add_block(arena, BLOCK_SIZE);
        arena->room_size = BLOCK_SIZE;
    }

    void *memory = arena->room;
    arena->room += size;
    arena->room_size -= size;
    return memory;
}

void *arena_zeroed(arena_t *arena, size_t count, size_t size)
{
    size_t total = 0;
    const bool overflow = ckd_mul(&total, count, size);

    ENSURE(!overflow);
    return memset(arena_alloc(arena, total), 0, total);
}

void *arena_copy(arena_t *arena, const void *bytes, size_t size)
{
    void *copy = arena_alloc(arena, size);

    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

void arena_on_reset(arena_t *arena, void (*release)(void *), void *resource)
{
    struct arena_cleanup *cleanup = arena_alloc(arena, sizeof(*cleanup));

    *cleanup = (struct arena_cleanup){arena->cleanups, release, resource};
    arena->cleanups = cleanup;
}

void arena_reset(arena_t *arena)
{
    struct arena_block *spare = arena->spare;

    for (struct arena_cleanup *each = arena->cleanups; each != nullptr; each = each->next) {
        each->release(each->resource);
    }

    while (arena->blocks != nullptr) {
        struct arena_block *block = arena->blocks;

        arena->blocks = block->next;
        if (spare == nullptr && block->size == BLOCK_SIZE) {
            spare = block;
        } else {
            free(block);
        }
    }

    *arena = (arena_t){.spare = spare};
}

void arena_free(arena_t *arena)
{
    arena_reset(arena);
    free(arena->spare);
    arena->spare = nullptr;
}
