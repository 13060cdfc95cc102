#include "base/rate.h"

#include <stdatomic.h>

#include "base/host.h"

/* Keys that share a slot share its allowance. A secret seed keeps anyone from choosing that. */
constexpr int SLOTS = 1 << 20;

/* Each slot holds the steady time at which its allowance is whole again. */
static struct table {
    uint64_t seed;
    _Atomic usec_t whole_at[2][SLOTS];
} *table;

static void prepare_table(void *memory)
{
    crypto_random(&((struct table *)memory)->seed, sizeof(table->seed));
}

bool rate_open(task_t *task)
{
    table = host_share(task, "rates", sizeof(*table), prepare_table);
    return table != nullptr;
}

static _Atomic usec_t *slot_of(const rate_t *rate, str_t key)
{
    const uint64_t hash = str_hash(key, str_hash(str_from(rate->what), table->seed));

    /* Kept apart, because one unit of a slow limit would use up the whole of a quick one. */
    return &table->whole_at[rate->period > MINUTE][hash % SLOTS];
}

bool rate_take(task_t *task, const rate_t *rate, str_t key)
{
    if (rate->count == 0) {
        return true;
    }

    _Atomic usec_t *slot = slot_of(rate, key);
    const usec_t now = clock_steady();
    usec_t before = *slot;
    usec_t after = 0;

    do {
        after = MAX(before, now) + rate->period / rate->count;
        if (after - now > rate->period) {
            task_set_problem(task, PROBLEM_RATE_LIMITED, nullptr, "too many %s", rate->what);
            task->problem.retry_after = (uint32_t)howmany(after - now - rate->period, SECOND);
            return false;
        }
    } while (!atomic_compare_exchange_weak(slot, &before, after));
    return true;
}

void rate_give_back(const rate_t *rate, str_t key)
{
    if (rate->count != 0) {
        *slot_of(rate, key) -= rate->period / rate->count;
    }
}
