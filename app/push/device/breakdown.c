#include "push/device/breakdown.h"

#include <stdlib.h>

#include "base/pack.h"

static void pack_name(buf_t *out, const share_t *share)
{
    pack_bytes(out, share->platform);
    pack_bytes(out, share->value);
}

static void pack_headcount(buf_t *out, headcount_t count)
{
    pack_number(out, count.devices);
    pack_number(out, count.reachable);
}

static headcount_t unpack_headcount(unpack_t *in)
{
    const uint64_t devices = unpack_number(in);

    return (headcount_t){devices, unpack_number(in)};
}

void breakdown_add(breakdown_t *breakdown, facet_t facet, share_t share)
{
    shares_t *shares = &breakdown->facets[facet];
    buf_t name = {.arena = breakdown->arena};

    pack_name(&name, &share);
    share_t *known = lookup_get(&shares->by_value, buf_str(&name));

    if (known != nullptr) {
        known->count.devices += share.count.devices;
        known->count.reachable += share.count.reachable;
    } else if (shares->count < BREAKDOWN_MAX_VALUES) {
        shares->at[shares->count] = share;
        lookup_put(&shares->by_value, buf_str(&name), &shares->at[shares->count++]);
    }
}

breakdown_t breakdown_unpack(arena_t *arena, str_t packed)
{
    unpack_t in = {.rest = packed};
    breakdown_t breakdown = {.arena = arena, .total = unpack_headcount(&in)};

    for (size_t facet = 0; facet < FACETS; facet++) {
        breakdown.facets[facet] = (shares_t){.at = ARENA_NEW(arena, share_t, BREAKDOWN_MAX_VALUES),
                                             .by_value.arena = arena};
    }

    while (unpack_has_more(&in)) {
        const uint64_t facet = unpack_number(&in);
        share_t share = {.platform = unpack_bytes(&in)};

        share.value = unpack_bytes(&in);
        share.count = unpack_headcount(&in);
        if (facet < FACETS) {
            breakdown_add(&breakdown, (facet_t)facet, share);
        }
    }
    return breakdown;
}

static int largest_first(const void *left, const void *right)
{
    const share_t *a = left;
    const share_t *b = right;
    const int by_platform = str_compare(a->platform, b->platform);

    if (a->count.devices != b->count.devices) {
        return COMPARE(b->count.devices, a->count.devices);
    }
    return by_platform != 0 ? by_platform : str_compare(a->value, b->value);
}

str_t breakdown_pack(const breakdown_t *breakdown)
{
    buf_t out = {.arena = breakdown->arena};

    pack_headcount(&out, breakdown->total);
    for (size_t facet = 0; facet < FACETS; facet++) {
        const shares_t *shares = &breakdown->facets[facet];
        share_t *sorted = arena_copy(breakdown->arena, shares->at, shares->count * sizeof(*sorted));

        qsort(sorted, shares->count, sizeof(*sorted), largest_first);
        for (size_t i = 0; i < shares->count; i++) {
            pack_number(&out, facet);
            pack_name(&out, &sorted[i]);
            pack_headcount(&out, sorted[i].count);
        }
    }
    return buf_str(&out);
}
