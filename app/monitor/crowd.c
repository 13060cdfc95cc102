#include "monitor/crowd.h"

#include <math.h>
#include <stdatomic.h>

#include "base/str.h"

void crowd_add(crowd_t *crowd, uint64_t user, uint32_t now)
{
    const uint64_t hash = str_hash(STR_OF(user), 0);
    const int rank = __builtin_ctzll(hash / CROWD_REGISTERS | 1U << (CROWD_RANKS - 1));
    _Atomic uint32_t *seen_at = &crowd->seen_at[rank][hash % CROWD_REGISTERS];

    /* Most requests only read, so the line stays in every core's cache. */
    if (atomic_load_explicit(seen_at, memory_order_relaxed) != now) {
        atomic_store_explicit(seen_at, now, memory_order_relaxed);
    }
}

/* The register's value as HyperLogLog defines it: 0 when empty, else its highest rank from 1. */
static int register_value(const crowd_t *crowd, size_t index, uint32_t since)
{
    int value = CROWD_RANKS;

    while (value > 0 &&
           atomic_load_explicit(&crowd->seen_at[value - 1][index], memory_order_relaxed) < since) {
        value--;
    }
    return value;
}

int64_t crowd_count(const crowd_t *crowd, uint32_t since)
{
    const double registers = CROWD_REGISTERS;
    double sum = 0;
    size_t empty = 0;

    for (size_t i = 0; i < CROWD_REGISTERS; i++) {
        const int value = register_value(crowd, i, since);

        sum += 1.0 / (1 << value);
        empty += value == 0;
    }

    /* While many registers are empty, their number says more than the ranks do. */
    const double by_empty = empty > 0 ? registers * log(registers / (double)empty) : INFINITY;
    const double by_rank = 0.7213 / (1 + 1.079 / registers) * registers * registers / sum;

    return llround(by_empty < 2.8 * registers ? by_empty : by_rank);
}
