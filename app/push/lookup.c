#include "push/lookup.h"

constexpr int FIRST_CAPACITY = 16; /* a power of two */

struct lookup_slot {
    bool used;
    str_t key;
    void *value;
};

/* The seed is the table's address, so that clients cannot choose keys that collide. */
static struct lookup_slot *slot_for(const lookup_t *lookup, str_t key)
{
    for (size_t at = str_hash(key, (uintptr_t)lookup->slots);; at++) {
        struct lookup_slot *slot = &lookup->slots[at & (lookup->capacity - 1)];

        if (!slot->used || str_equal(slot->key, key)) {
            return slot;
        }
    }
}

static void grow(lookup_t *lookup)
{
    const lookup_t old = *lookup;

    lookup->capacity = MAX(old.capacity * 4, FIRST_CAPACITY);
    lookup->slots = ARENA_NEW(lookup->arena, struct lookup_slot, lookup->capacity);
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].used) {
            *slot_for(lookup, old.slots[i].key) = old.slots[i];
        }
    }
}

void *lookup_get(const lookup_t *lookup, str_t key)
{
    return lookup->count > 0 ? slot_for(lookup, key)->value : nullptr;
}

void lookup_put(lookup_t *lookup, str_t key, void *value)
{
    if (lookup->count * 2 >= lookup->capacity) {
        grow(lookup);
    }

    struct lookup_slot *slot = slot_for(lookup, key);

    lookup->count += !slot->used;
    *slot = (struct lookup_slot){true, key, value};
}
