#include "base/ids.h"

#include <stdlib.h>
#include <string.h>

constexpr int FIRST_CAPACITY = 32;

void ids_add(arena_t *arena, ids_t *ids, uint64_t id)
{
    if (ids->count >= ids->capacity) {
        ids->capacity = MAX(ids->count * 2, FIRST_CAPACITY);

        uint64_t *larger = arena_alloc(arena, ids->capacity * sizeof(id));

        ids->at = ids->count > 0 ? memcpy(larger, ids->at, ids->count * sizeof(id)) : larger;
    }
    ids->at[ids->count++] = id;
}

ids_t ids_copy(arena_t *arena, ids_t ids)
{
    return (ids_t){arena_copy(arena, ids.at, ids_bytes(ids).len), ids.count, ids.count};
}

static int compare_ids(const void *left, const void *right)
{
    const uint64_t a = *(const uint64_t *)left;
    const uint64_t b = *(const uint64_t *)right;

    return COMPARE(a, b);
}

void ids_sort(ids_t *ids)
{
    if (ids->count > 1) {
        qsort(ids->at, ids->count, sizeof(*ids->at), compare_ids);
    }
}

void ids_sort_unique(ids_t *ids)
{
    size_t kept = 1;

    if (ids->count < 2) {
        return;
    }

    ids_sort(ids);
    for (size_t i = 1; i < ids->count; i++) {
        if (ids->at[i] != ids->at[kept - 1]) {
            ids->at[kept++] = ids->at[i];
        }
    }
    ids->count = kept;
}

ptrdiff_t ids_find(ids_t sorted, uint64_t id)
{
    const uint64_t *found =
        sorted.count > 0 ? bsearch(&id, sorted.at, sorted.count, sizeof(id), compare_ids) : nullptr;

    return found != nullptr ? found - sorted.at : -1;
}

ids_t ids_below(arena_t *arena, size_t count)
{
    ids_t numbers = {};

    while (numbers.count < count) {
        ids_add(arena, &numbers, numbers.count);
    }
    return numbers;
}
