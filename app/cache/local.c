#include "cache/local.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

constexpr int SHARDS = 128;
constexpr int BYTES_A_BUCKET = 256;
constexpr int MALLOC_OVERHEAD = 8;
constexpr int SIZE_STEP = 64;
constexpr int CLAIMS = 1 << 14;
constexpr int BUSY_CHANGES = 64; /* in one window; a key with more may lag for the rest of it */

constexpr usec_t CHANGE_WINDOW = 750 * MILLISECOND;

/* Atomic only so that local_prefetch_entry() may look without the lock. */
typedef struct entry *_Atomic link_t;

typedef struct entry {
    link_t next;
    record_key_t key;
    uint64_t position;
    usec_t expires_at;

    uint64_t last_write;
    usec_t window_ends_at;
    uint16_t changes;

    bool used; /* since the eviction hand last passed */
    uint32_t len;
    char value[];
} entry_t;

typedef struct {
    alignas(64) pthread_mutex_t lock; /* guards the shard's buckets, their entries and the rest */
    size_t size;
    size_t hand;
} shard_t;

/* Bucket b belongs to shard b % SHARDS. */
static link_t *buckets;
static size_t bucket_mask;
static shard_t shards[SHARDS];
static size_t shard_limit;

static _Atomic uint64_t claims[CLAIMS]; /* each the hash that is being fetched, or 0 */

void local_open(size_t memory)
{
    size_t count = SHARDS;

    while (count * 2 <= memory / BYTES_A_BUCKET) {
        count *= 2;
    }

    buckets = heap_zeroed(count, sizeof(link_t));
    bucket_mask = count - 1;
    shard_limit = (memory - count * sizeof(link_t)) / SHARDS;
    for (size_t i = 0; i < SHARDS; i++) {
        pthread_mutex_init(&shards[i].lock, nullptr);
        shards[i].hand = i;
    }
}

void local_prefetch(uint64_t hash)
{
    __builtin_prefetch(&buckets[hash & bucket_mask]);
}

/* A prefetch never faults, so the entry may be gone by now. */
void local_prefetch_entry(uint64_t hash)
{
    const entry_t *entry = buckets[hash & bucket_mask];

    if (entry != nullptr) {
        __builtin_prefetch(entry);
        __builtin_prefetch(entry->value);
    }
}

static link_t *find(const record_key_t *key)
{
    link_t *link = &buckets[key->hash & bucket_mask];

    while (*link != nullptr && !str_equal(STR_OF((*link)->key), STR_OF(*key))) {
        link = &(*link)->next;
    }
    return link;
}

static bool is_busy(const entry_t *entry, usec_t now)
{
    return entry->changes >= BUSY_CHANGES && now < entry->window_ends_at;
}

bool local_get(arena_t *arena, record_t *record, usec_t now, bool may_lag)
{
    shard_t *shard = &shards[record->key.hash % SHARDS];

    pthread_mutex_lock(&shard->lock);
    entry_t *entry = *find(&record->key);

    /* So an entry in use stays ahead of the writes that its slot can no longer tell apart. */
    if (entry != nullptr && entry->position >= record->needs && entry->position < record->renewal) {
        entry->position = record->renewal;
    }
    if (entry != nullptr && now < entry->expires_at &&
        (entry->position >= record->needs || (may_lag && is_busy(entry, now)))) {
        record->value = (str_t){arena_copy(arena, entry->value, entry->len), entry->len};
        record->position = entry->position;
        record->found = true;
        if (!entry->used) { /* a store on every hit would bounce the line between cores */
            entry->used = true;
        }
    }
    pthread_mutex_unlock(&shard->lock);
    return record->found;
}

/* malloc keeps seven freed blocks of each small size for every thread, so there are few sizes. */
static size_t size_of(size_t len)
{
    return roundup(sizeof(entry_t) + len + MALLOC_OVERHEAD, SIZE_STEP);
}

static void remove_entry(shard_t *shard, link_t *link)
{
    entry_t *entry = *link;

    *link = entry->next;
    shard->size -= size_of(entry->len);
    free(entry);
}

/* The clock algorithm: the hand spares an entry once for having been used. */
static void make_room(shard_t *shard, size_t size)
{
    while (shard->size > 0 && shard->size + size > shard_limit) {
        for (link_t *link = &buckets[shard->hand]; *link != nullptr;) {
            if ((*link)->used) {
                (*link)->used = false;
                link = &(*link)->next;
            } else {
                remove_entry(shard, link);
            }
        }
        shard->hand = (shard->hand + SHARDS) & bucket_mask;
    }
}

static void count_change(entry_t *entry, const entry_t *old, usec_t now)
{
    if (now < old->window_ends_at) {
        entry->window_ends_at = old->window_ends_at;
        entry->changes = MIN(old->changes + (old->last_write != entry->last_write), BUSY_CHANGES);
    }
}

static entry_t *new_entry(const record_t *record, usec_t now, uint64_t last_write)
{
    entry_t *entry = heap_resize(nullptr, size_of(record->value.len) - MALLOC_OVERHEAD);

    *entry = (entry_t){.key = record->key,
                       .position = record->position,
                       .expires_at = now + record_lifetime(),
                       .last_write = last_write,
                       .window_ends_at = now + CHANGE_WINDOW,
                       .len = (uint32_t)record->value.len};
    if (entry->len > 0) {
        memcpy(entry->value, record->value.ptr, entry->len);
    }
    return entry;
}

void local_put(const record_t *record, usec_t now, uint64_t last_write)
{
    shard_t *shard = &shards[record->key.hash % SHARDS];

    if (size_of(record->value.len) > shard_limit) {
        return;
    }

    entry_t *entry = new_entry(record, now, last_write);

    pthread_mutex_lock(&shard->lock);
    link_t *link = find(&record->key);

    if (*link != nullptr && (*link)->position > entry->position) {
        free(entry); /* a slow loader came back after a quicker one */
    } else {
        if (*link != nullptr) {
            count_change(entry, *link, now);
            remove_entry(shard, link);
        }
        make_room(shard, size_of(entry->len));
        entry->next = buckets[record->key.hash & bucket_mask];
        buckets[record->key.hash & bucket_mask] = entry;
        shard->size += size_of(entry->len);
    }
    pthread_mutex_unlock(&shard->lock);
}

bool local_claim(uint64_t hash)
{
    uint64_t holder = 0;

    return atomic_compare_exchange_strong(&claims[hash % CLAIMS], &holder, hash) || holder != hash;
}

void local_release(uint64_t hash)
{
    atomic_compare_exchange_strong(&claims[hash % CLAIMS], &hash, 0);
}
