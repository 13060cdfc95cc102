#include "cache/cache.h"

#include "base/service.h"
#include "cache/local.h"
#include "cache/miss.h"
#include "cache/pin.h"
#include "cache/remote.h"
#include "cache/snapshot.h"
#include "cache/versions.h"
#include "store/event.h"

static uint64_t seed_of(const cache_kind_t *kind)
{
    return str_hash(str_from(kind->name), 0);
}

static record_key_t record_key(uint64_t seed, const cache_key_t *key)
{
    const uint64_t ids[] = {key->id, key->other};

    return (record_key_t){str_hash(STR_OF(ids), seed), key->id, key->other};
}

cache_key_t cache_key_named(str_t name)
{
    const digest_t digest = crypto_sign(STR("cache key"), name);
    cache_key_t key = {.name = name};

    memcpy(&key.id, digest.bytes, sizeof(key.id));
    memcpy(&key.other, digest.bytes + sizeof(key.id), sizeof(key.other));
    return key;
}

/* Hashes a batch first, so that its scattered slots and buckets are fetched from RAM together. */
static record_t *start_records(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                               size_t count)
{
    record_t *records = arena_alloc(&task->arena, count * sizeof(*records));
    const uint64_t seed = seed_of(kind);

    for (size_t i = 0; i < count; i++) {
        records[i] = (record_t){.key = record_key(seed, &keys[i]), .asked = &keys[i], .index = i};
        records[i].dated_by =
            kind->outdated_with == nullptr
                ? records[i].key.hash
                : record_key(seed_of(kind->outdated_with), &(cache_key_t){.id = keys[i].id}).hash;
        versions_prefetch(records[i].dated_by);
        local_prefetch(records[i].key.hash);
    }
    for (size_t i = 0; i < count; i++) {
        local_prefetch_entry(records[i].key.hash);
    }
    return records;
}

static bool get_fresh(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                      str_t *values)
{
    const usec_t now = clock_steady();
    const uint64_t followed = versions_followed();
    const uint64_t floor = versions_floor(now, task->must_see);
    const bool may_lag = kind->may_lag && floor != VERSION_NEVER && task->must_see == 0 &&
                         task->wrote == 0 && !task->makes_hot_set;
    record_t *records = start_records(task, kind, keys, count);
    size_t misses = 0;

    for (size_t i = 0; i < count; i++) {
        record_t *record = &records[i];

        record->needs = MAX(floor, versions_needed(record->dated_by));
        record->renewal = followed;
        task->cache_lookups += keys[i].id != 0;
        if (keys[i].id == 0 ||
            (task->pins != nullptr && pin_get(task, kind, keys[i].id, &record->value)) ||
            local_get(&task->arena, record, now, may_lag)) {
            values[i] = record->value;
        } else {
            records[misses++] = *record;
        }
    }
    task->cache_misses += (uint32_t)misses;
    return misses == 0 || miss_resolve(task, kind, records, misses, values);
}

static bool get_from_hot_set(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                             size_t count, str_t *values)
{
    record_t *records = start_records(task, kind, keys, count);
    const uint64_t layout = cache_layout(kind);

    for (size_t i = 0; i < count; i++) {
        if (keys[i].id != 0 && !snapshot_get(&task->arena, &records[i], layout) &&
            !kind->may_be_absent) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "the hot set has no such %s", kind->name);
        }
        values[i] = records[i].value;
    }
    return true;
}

static bool get_for_hot_set(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                            size_t count, str_t *values)
{
    const uint64_t layout = cache_layout(kind);
    const uint64_t floor = versions_floor(clock_steady(), task->must_see);
    record_t *records = start_records(task, kind, keys, count);

    for (size_t i = 0; i < count; i++) {
        records[i].needs = MAX(floor, versions_needed(records[i].dated_by));
    }
    if (!get_fresh(task, kind, keys, count, values)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        records[i].value = values[i];
        records[i].found = values[i].len > 0 && snapshot_add(&records[i], layout);
    }
    return miss_warm(task, kind, records, count);
}

bool cache_get(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
               str_t *values)
{
    if (task->degraded) {
        return get_from_hot_set(task, kind, keys, count, values);
    }
    return (task->makes_hot_set ? get_for_hot_set : get_fresh)(task, kind, keys, count, values);
}

str_t *cache_get_ids(task_t *task, const cache_kind_t *kind, ids_t ids)
{
    cache_key_t *keys = arena_alloc(&task->arena, ids.count * sizeof(*keys));
    str_t *values = arena_alloc(&task->arena, ids.count * sizeof(*values));

    for (size_t i = 0; i < ids.count; i++) {
        keys[i] = (cache_key_t){.id = ids.at[i]};
    }
    return cache_get(task, kind, keys, ids.count, values) ? values : nullptr;
}

ids_t cache_key_ids(task_t *task, const cache_key_t *keys, size_t count)
{
    const ids_t ids = {.at = ARENA_NEW(&task->arena, uint64_t, count), .count = count};

    for (size_t i = 0; i < count; i++) {
        ids.at[i] = keys[i].id;
    }
    return ids;
}

static bool before_commit(task_t *task, ids_t stale, uint32_t writer)
{
    return remote_delete(task, stale) && versions_mark(task, stale, writer);
}

void cache_outdate_key(task_t *task, const cache_kind_t *kind, cache_key_t key)
{
    static const txn_guard_t guard = {versions_origin, before_commit, versions_settle};

    pin_forget_all(task);
    if (key.id != 0) {
        txn_outdate(task, &guard, record_key(seed_of(kind), &key).hash);
    }
}

void cache_withdraw(task_t *task, ids_t ids)
{
    for (size_t i = 0; i < ids.count; i++) {
        event_record(task, (event_t){.type = EVENT_WITHDRAWAL, .subject = ids.at[i]});
    }
    if (ids.count > 0) {
        snapshot_bury(task, ids);
    }
}

bool cache_open(task_t *task)
{
    local_open((size_t)cache_settings.memory);
    remote_open();
    return versions_open(task);
}

void cache_watch(void)
{
    remote_watch();
    service_add_duty(&(duty_t){.name = "log_follower",
                               .work = WORK_CONTROL,
                               .interval = VERSIONS_FOLLOW_INTERVAL,
                               .step = versions_follow});
}

bool cache_has_started(void)
{
    return versions_have_started();
}

size_t cache_nodes_down(void)
{
    return remote_nodes_down();
}
