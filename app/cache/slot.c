#include "cache/slot.h"

#include "base/core.h"

/* The rest of a way holds more positions than a million commits a second use in a century. */
constexpr int TAG_BITS = 12;
constexpr int TAG_MASK = (1 << TAG_BITS) - 1;

/* The hash's low bits chose the slot. */
static uint64_t tag_of(uint64_t hash)
{
    return hash >> (64 - TAG_BITS);
}

/* The key's own way, or else the oldest. `*held` gets what was in it. */
static _Atomic uint64_t *choose_way(slot_t *slot, uint64_t tag, uint64_t *held)
{
    _Atomic uint64_t *chosen = nullptr;

    for (size_t i = 0; i < SLOT_WAYS; i++) {
        const uint64_t way = slot->ways[i];

        if (chosen == nullptr ||
            ((*held & TAG_MASK) != tag && ((way & TAG_MASK) == tag || way < *held))) {
            chosen = &slot->ways[i];
            *held = way;
        }
    }
    return chosen;
}

/* A write goes into `earlier` before it leaves its way, and readers look in the other order. */
void slot_note_write(slot_t *slot, uint64_t hash, uint64_t position)
{
    const uint64_t tag = tag_of(hash);
    const uint64_t wanted = position << TAG_BITS | tag;
    _Atomic uint64_t *way = nullptr;
    uint64_t held = 0;

    ENSURE(wanted >> TAG_BITS == position);
    do {
        way = choose_way(slot, tag, &held);
        if ((held & TAG_MASK) != tag) {
            raise_to(&slot->earlier, held >> TAG_BITS);
        } else if (held >= wanted) {
            return;
        }
    } while (!atomic_compare_exchange_strong(way, &held, wanted));
}

uint64_t slot_last_write(const slot_t *slot, uint64_t hash)
{
    uint64_t last = 0;

    for (size_t i = 0; i < SLOT_WAYS; i++) {
        const uint64_t way = slot->ways[i];

        if ((way & TAG_MASK) == tag_of(hash)) {
            last = MAX(last, way >> TAG_BITS);
        }
    }

    const uint64_t earlier = slot->earlier;

    return MAX(last, earlier);
}
