#include "base/core.h"

#include <stdio.h>
#include <stdlib.h>

void ensure_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "belfry: %s:%d: invariant broken: %s\n", file, line, condition);
    abort();
}

void *heap_zeroed(size_t count, size_t size)
{
    void *block = calloc(MAX(count, 1), size);

    ENSURE(block != nullptr);
    return block;
}

void *heap_resize(void *block, size_t size)
{
    void *resized = realloc(block, MAX(size, 1));

    ENSURE(resized != nullptr);
    return resized;
}
