#include "push/sender/quota.h"

#include <pthread.h>
#include <stdatomic.h>

/* Unused quota is saved up for this long. */
constexpr usec_t BURST = 100 * MILLISECOND;

/* A lane has work if it asked this lately. */
constexpr usec_t BUSY = 50 * MILLISECOND;

typedef struct {
    pthread_mutex_t lock; /* guards the rest */
    usec_t filled_at;
    double total;
    double own[LANES]; /* a further limit, on the lanes that are not urgent */
    usec_t asked_at[LANES];
} bucket_t;

static bucket_t buckets[PROVIDER_MAX_COUNT];
static atomic_size_t senders = 1;

void quota_start(void)
{
    for (size_t i = 0; i < COUNT_OF(buckets); i++) {
        pthread_mutex_init(&buckets[i].lock, nullptr);
    }
}

void quota_set_senders(size_t count)
{
    senders = MAX(count, 1);
}

/* `rate` is a second. There is always room for one more than a burst, or a low rate would stall. */
static void fill(double *level, double rate, usec_t elapsed, double kept)
{
    *level = MIN(*level + rate * (double)elapsed / SECOND, kept + 1 + rate * BURST / SECOND);
}

size_t quota_take(const provider_t *provider, lane_kind_t lane, size_t wanted, usec_t now)
{
    if (provider->quota == 0) {
        return wanted;
    }

    bucket_t *bucket = &buckets[provider->index];
    const double rate = (double)provider->quota / (double)senders;
    const double share = (double)push_settings.urgent_share / 100;
    const double reserve = share > 0 ? MAX(1, rate * share * BURST / SECOND) : 0;

    pthread_mutex_lock(&bucket->lock);
    const usec_t elapsed = MAX(now - bucket->filled_at, 0);

    bucket->asked_at[lane] = now;
    bucket->filled_at += elapsed;

    const bool both = now - MIN(bucket->asked_at[LANE_NORMAL], bucket->asked_at[LANE_BULK]) < BUSY;
    const double own_rate = rate * (1 - share) / (both ? 2 : 1);

    fill(&bucket->total, rate, elapsed, reserve);
    fill(&bucket->own[LANE_NORMAL], own_rate, elapsed, 0);
    fill(&bucket->own[LANE_BULK], own_rate, elapsed, 0);

    const double level =
        lane == LANE_URGENT ? bucket->total : MIN(bucket->total - reserve, bucket->own[lane]);
    const size_t granted = level >= 1 ? MIN(wanted, (size_t)level) : 0;

    bucket->total -= (double)granted;
    bucket->own[lane] -= lane == LANE_URGENT ? 0 : (double)granted;
    pthread_mutex_unlock(&bucket->lock);
    return granted;
}
