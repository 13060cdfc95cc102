#include "cache/cache.h"

#include <stdlib.h>

#include "base/crew.h"
#include "base/service.h"
#include "cache/local.h"
#include "cache/remote.h"
#include "cache/snapshot.h"
#include "cache/versions.h"
#include "store/event.h"

/* How long a reader waits for somebody else's load before it does the load itself. */
#define PATIENCE (1 * SECOND)
#define FIRST_PAUSE (MILLISECOND / 10)
#define LONGEST_PAUSE (4 * MILLISECOND)

/* Leasing more keys than a page has would cost more than a second load does. */
enum {
    MAX_LEASES = 128
};

typedef struct {
    task_t *task;
    const cache_kind_t *kind;
    const cache_key_t *keys;
    uint64_t layout;
} batch_t;

static uint64_t seed_of(const cache_kind_t *kind)
{
    return str_hash(str_from(kind->name), 0);
}

static uint64_t layout_of(const cache_kind_t *kind)
{
    return kind->layout != NULL ? kind->layout(kind) : kind->version;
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

static records_t room_for(const batch_t *batch, size_t count)
{
    return (records_t){.at = ARENA_NEW(&batch->task->arena, record_t *, count)};
}

static records_t select_records(const batch_t *batch, records_t from,
                                bool (*wanted)(const record_t *))
{
    records_t chosen = room_for(batch, from.count);

    for (size_t i = 0; i < from.count; i++) {
        if (wanted(from.at[i])) {
            chosen.at[chosen.count++] = from.at[i];
        }
    }
    return chosen;
}

static bool is_missing(const record_t *record)
{
    return !record->found;
}

static bool is_ours_to_load(const record_t *record)
{
    return !record->found && !record->elsewhere;
}

/* Nobody else's load can be fresh enough for such a record, so there is nothing to wait for. */
static bool is_unshareable(const record_t *record)
{
    return record->needs == VERSION_NEVER;
}

static void keep_locally(records_t records)
{
    const usec_t now = clock_steady();

    for (size_t i = 0; i < records.count; i++) {
        if (records.at[i]->found) {
            local_put(records.at[i], now, versions_last_write(records.at[i]->dated_by));
        }
    }
}

static bool load(const batch_t *batch, records_t records)
{
    arena_t *arena = &batch->task->arena;
    cache_key_t *keys = ARENA_NEW(arena, cache_key_t, records.count);
    str_t *values = ARENA_NEW(arena, str_t, records.count);
    const uint64_t position = versions_position();

    batch->task->cache_loads += (uint32_t)records.count;
    for (size_t i = 0; i < records.count; i++) {
        keys[i] = batch->keys[records.at[i]->index];
    }
    if (records.count > 0 &&
        !batch->kind->load(batch->task, batch->kind, keys, records.count, values)) {
        return false;
    }

    for (size_t i = 0; i < records.count; i++) {
        records.at[i]->value =
            (str_t){arena_copy(arena, values[i].ptr, values[i].len), values[i].len};
        records.at[i]->position = position;
        records.at[i]->found = true;
    }
    return true;
}

static bool load_and_keep(const batch_t *batch, records_t records)
{
    const bool ok = load(batch, records);

    keep_locally(records);
    return ok;
}

/* For records that this thread has claimed. Those leased by another process stay missing. */
static bool fetch_or_load(const batch_t *batch, records_t claimed)
{
    if (batch->kind->local_only) {
        return load_and_keep(batch, claimed);
    }
    remote_get(batch->task, claimed, batch->layout);

    const records_t missing = select_records(batch, claimed, is_missing);
    const bool leasing = missing.count <= MAX_LEASES;

    if (leasing) {
        remote_lease(batch->task, missing, batch->layout);
    }

    const records_t ours = select_records(batch, missing, is_ours_to_load);
    const bool ok = load(batch, ours);

    keep_locally(claimed);
    remote_put(batch->task, ours, batch->layout, leasing);
    return ok;
}

/* A thread waits only while it holds no claim, so two batches cannot wait for each other. */
static bool fetch_unclaimed(const batch_t *batch, records_t missing)
{
    const usec_t now = clock_steady();
    const bool claiming = missing.count <= MAX_LEASES;
    records_t claimed = room_for(batch, missing.count);

    for (size_t i = 0; i < missing.count; i++) {
        record_t *record = missing.at[i];
        const bool ours = !claiming || local_claim(record->key.hash);

        record->elsewhere = false;
        local_get(&batch->task->arena, record, now, false);
        if (ours) {
            claimed.at[claimed.count++] = record;
        }
    }

    const bool ok = fetch_or_load(batch, select_records(batch, claimed, is_missing));

    for (size_t i = 0; claiming && i < claimed.count; i++) {
        local_release(claimed.at[i]->key.hash);
    }
    return ok;
}

/* Memcached cannot have what this task has only just written, and nobody is waiting for it yet. */
static records_t select_direct(const batch_t *batch, records_t missing)
{
    const uint64_t wrote = batch->task->wrote;
    records_t direct = room_for(batch, missing.count);

    for (size_t i = 0; i < missing.count; i++) {
        if (is_unshareable(missing.at[i]) || (wrote != 0 && missing.at[i]->needs == wrote)) {
            direct.at[direct.count++] = missing.at[i];
        }
    }
    return direct;
}

static bool resolve(const batch_t *batch, records_t missing)
{
    const usec_t deadline = clock_steady() + PATIENCE;

    /* A transaction sees its own uncommitted rows, and must not wait while it holds locks. */
    if (batch->task->txn != NULL) {
        return load(batch, missing);
    }
    if (!load_and_keep(batch, select_direct(batch, missing))) {
        return false;
    }

    for (usec_t pause = 0; (missing = select_records(batch, missing, is_missing)).count > 0;
         pause = MIN(MAX(pause * 2, FIRST_PAUSE), LONGEST_PAUSE)) {
        if (pause > 0) {
            crew_step_aside();
            clock_sleep(pause);
        }
        if (clock_steady() > deadline ? !load_and_keep(batch, missing)
                                      : !fetch_unclaimed(batch, missing)) {
            return false;
        }
    }
    return true;
}

static int compare_records(const void *left, const void *right)
{
    const record_key_t *a = &((const record_t *)left)->key;
    const record_key_t *b = &((const record_t *)right)->key;

    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->other, b->other);
}

/* Resolves each distinct key once, and gives every repeat a copy of its own. */
static bool resolve_misses(batch_t *batch, record_t *misses, size_t count, str_t *values)
{
    records_t distinct = room_for(batch, count);

    batch->layout = layout_of(batch->kind);
    qsort(misses, count, sizeof(*misses), compare_records);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_records(&misses[i - 1], &misses[i]) != 0) {
            distinct.at[distinct.count++] = &misses[i];
        }
    }
    if (!resolve(batch, distinct)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        if (!misses[i].found) {
            const str_t same = misses[i - 1].value;

            misses[i].value =
                (str_t){arena_copy(&batch->task->arena, same.ptr, same.len), same.len};
        }
        values[misses[i].index] = misses[i].value;
    }
    return true;
}

/* Hashes a batch first, so that its scattered slots and buckets are fetched from RAM together. */
static record_t *start_records(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                               size_t count)
{
    record_t *records = arena_alloc(&task->arena, count * sizeof(*records));
    const uint64_t seed = seed_of(kind);

    for (size_t i = 0; i < count; i++) {
        records[i] = (record_t){.key = record_key(seed, &keys[i]), .index = i};
        records[i].dated_by =
            kind->outdated_with == NULL
                ? records[i].key.hash
                : record_key(seed_of(kind->outdated_with), &(cache_key_t){.id = keys[i].id}).hash;
        versions_prefetch(records[i].dated_by);
        local_prefetch(records[i].key.hash);
    }
    return records;
}

static bool get_fresh(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
                      str_t *values)
{
    const usec_t now = clock_steady();
    const uint64_t floor = versions_floor(now, task->must_see);
    const bool may_lag = kind->may_lag && floor != VERSION_NEVER && task->must_see == 0 &&
                         task->wrote == 0 && task->hot_records == NULL;
    record_t *records = start_records(task, kind, keys, count);
    size_t misses = 0;

    for (size_t i = 0; i < count; i++) {
        record_t *record = &records[i];

        record->needs = MAX(floor, versions_needed(record->dated_by));
        task->cache_lookups += keys[i].id != 0;
        if (keys[i].id == 0 || local_get(&task->arena, record, now, may_lag)) {
            values[i] = record->value;
        } else {
            records[misses++] = *record;
        }
    }
    task->cache_misses += (uint32_t)misses;
    return misses == 0 || resolve_misses(&(batch_t){.task = task, .kind = kind, .keys = keys},
                                         records, misses, values);
}

static bool get_from_hot_set(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                             size_t count, str_t *values)
{
    record_t *records = start_records(task, kind, keys, count);
    const uint64_t layout = layout_of(kind);

    for (size_t i = 0; i < count; i++) {
        if (keys[i].id != 0 && !snapshot_get(&task->arena, &records[i], layout) &&
            !kind->may_be_absent) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "the hot set has no such %s", kind->name);
        }
        values[i] = records[i].value;
    }
    return true;
}

/* Puts back what Memcached lacks, so that a node that came back empty spares MySQL the hot keys. */
static void warm_memcached(const batch_t *batch, record_t *records, size_t count)
{
    record_t *probes = arena_copy(&batch->task->arena, records, count * sizeof(*records));
    records_t chosen = room_for(batch, count);

    for (size_t i = 0; i < count; i++) {
        probes[i].found = false;
        if (records[i].found && !is_unshareable(&records[i])) {
            chosen.at[chosen.count++] = &probes[i];
        }
    }
    remote_get(batch->task, chosen, batch->layout);

    const records_t missing = select_records(batch, chosen, is_missing);

    for (size_t i = 0; i < missing.count; i++) {
        missing.at[i] = &records[missing.at[i] - probes];
    }
    remote_put(batch->task, missing, batch->layout, false);
}

/* A fresh value has reached at least the position that its key needed before the read. */
static bool get_for_hot_set(task_t *task, const cache_kind_t *kind, const cache_key_t *keys,
                            size_t count, str_t *values)
{
    const batch_t batch = {.task = task, .kind = kind, .layout = layout_of(kind)};
    const uint64_t floor = versions_floor(clock_steady(), task->must_see);
    record_t *records = start_records(task, kind, keys, count);

    for (size_t i = 0; i < count; i++) {
        records[i].position = records[i].needs = MAX(floor, versions_needed(records[i].dated_by));
    }
    if (!get_fresh(task, kind, keys, count, values)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        records[i].value = values[i];
        records[i].found = values[i].len > 0;
        if (records[i].found) {
            snapshot_add(task->hot_records, &records[i], batch.layout);
        }
    }
    warm_memcached(&batch, records, kind->local_only ? 0 : count);
    return true;
}

bool cache_get(task_t *task, const cache_kind_t *kind, const cache_key_t *keys, size_t count,
               str_t *values)
{
    if (task->degraded) {
        return get_from_hot_set(task, kind, keys, count, values);
    }
    return (task->hot_records != NULL ? get_for_hot_set : get_fresh)(task, kind, keys, count,
                                                                     values);
}

str_t *cache_get_ids(task_t *task, const cache_kind_t *kind, ids_t ids)
{
    cache_key_t *keys = arena_alloc(&task->arena, ids.count * sizeof(*keys));
    str_t *values = arena_alloc(&task->arena, ids.count * sizeof(*values));

    for (size_t i = 0; i < ids.count; i++) {
        keys[i] = (cache_key_t){.id = ids.at[i]};
    }
    return cache_get(task, kind, keys, ids.count, values) ? values : NULL;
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

uint64_t cache_position(void)
{
    return versions_position();
}

bool cache_has_started(void)
{
    return versions_have_started();
}

size_t cache_nodes_down(void)
{
    return remote_nodes_down();
}
