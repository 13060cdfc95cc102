#include "cache/miss.h"

#include <stdlib.h>

#include "base/crew.h"
#include "cache/local.h"
#include "cache/remote.h"
#include "cache/versions.h"
#include "store/combiner.h"
#include "store/route.h"

/* How long a reader waits for somebody else's load before it does the load itself. */
constexpr usec_t PATIENCE = 1 * SECOND;
constexpr usec_t FIRST_PAUSE = MILLISECOND / 10;
constexpr usec_t LONGEST_PAUSE = 4 * MILLISECOND;

/* Leasing more keys than a page has would cost more than a second load does. */
constexpr int MAX_LEASES = 128;

constexpr int MAX_SHARED = 4; /* misses of one read; more are a batch already */
constexpr int MAX_SHARING_KINDS = 64;

typedef struct {
    task_t *task;
    const cache_kind_t *kind;
    uint64_t layout;
} batch_t;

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

static bool load_by(const batch_t *batch, db_route_t route, records_t records)
{
    task_t *task = batch->task;
    cache_key_t *keys = ARENA_NEW(&task->arena, cache_key_t, records.count);
    str_t *values = ARENA_NEW(&task->arena, str_t, records.count);
    const db_route_t before = task->route;

    for (size_t i = 0; i < records.count; i++) {
        keys[i] = *records.at[i]->asked;
    }

    task->route = route;
    const bool ok =
        records.count == 0 || batch->kind->load(task, batch->kind, keys, records.count, values);

    task->route = before;
    for (size_t i = 0; ok && i < records.count; i++) {
        records.at[i]->value =
            (str_t){arena_copy(&task->arena, values[i].ptr, values[i].len), values[i].len};
        records.at[i]->position = route.position;
        records.at[i]->found = route.kind == DB_PRIMARY || values[i].len > 0;
    }
    return ok;
}

/*
 * A replica is asked only if it has the last write to every key, and its position dates the
 * records. What it lacks may just have been made on another host, so only the primary can call that
 * absent.
 */
static bool load(const batch_t *batch, records_t records)
{
    task_t *task = batch->task;
    uint64_t needed = task->txn != nullptr ? VERSION_NEVER : MAX(task->must_see, task->wrote);

    task->cache_loads += (uint32_t)records.count;
    for (size_t i = 0; i < records.count; i++) {
        needed = MAX(needed, records.at[i]->needs);
    }

    const db_route_t route = route_for_load(needed, versions_position());

    if (route.kind == DB_PRIMARY) {
        return load_by(batch, route, records);
    }
    return (load_by(batch, route, records) || task_excuse(task, PROBLEM_UNAVAILABLE)) &&
           load_by(batch, route_for_load(VERSION_NEVER, versions_position()),
                   select_records(batch, records, is_missing));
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

static int compare_records(const void *left, const void *right)
{
    const record_key_t *a = &((const record_t *)left)->key;
    const record_key_t *b = &((const record_t *)right)->key;

    return a->id != b->id ? COMPARE(a->id, b->id) : COMPARE(a->other, b->other);
}

static int compare_by_pointer(const void *left, const void *right)
{
    return compare_records(*(record_t *const *)left, *(record_t *const *)right);
}

/* The misses of one thread, on their way together with those of others. */
typedef struct {
    const batch_t *batch;
    records_t records;
} rider_t;

/* A key that two riders have is fetched for one. The other finds it in the process tier next. */
static bool fetch_for_riders(task_t *task, void *const *riders, size_t count)
{
    batch_t batch = *((const rider_t *)riders[0])->batch;
    size_t total = 0;

    batch.task = task;
    records_t all = room_for(&batch, count * MAX_SHARED);

    for (size_t i = 0; i < count; i++) {
        const records_t *own = &((const rider_t *)riders[i])->records;

        memcpy(all.at + total, own->at, own->count * sizeof(record_t *));
        total += own->count;
    }
    qsort(all.at, total, sizeof(record_t *), compare_by_pointer);
    for (size_t i = 0; i < total; i++) {
        if (all.count == 0 || compare_records(all.at[all.count - 1], all.at[i]) != 0) {
            all.at[all.count++] = all.at[i];
        }
    }

    const bool ok = fetch_or_load(&batch, all);

    /* The riders wait, so their arenas can take their values before the leader's is reset. */
    for (size_t i = 0; i < count; i++) {
        const rider_t *rider = riders[i];

        for (record_t **each = rider->records.at; each < rider->records.at + rider->records.count;
             each++) {
            (*each)->value.ptr =
                arena_copy(&rider->batch->task->arena, (*each)->value.ptr, (*each)->value.len);
        }
    }
    return ok;
}

static combiner_t *combiner_of(const cache_kind_t *kind)
{
    static const cache_kind_t *kinds[MAX_SHARING_KINDS];
    static combiner_t combiners[MAX_SHARING_KINDS];
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    size_t place = 0;

    pthread_mutex_lock(&lock);
    while (kinds[place] != kind && kinds[place] != nullptr) {
        place++;
        ENSURE(place < MAX_SHARING_KINDS);
    }
    if (kinds[place] == nullptr) {
        kinds[place] = kind;
        combiners[place] = (combiner_t)COMBINER(.body = fetch_for_riders, .only_reads = true);
    }
    pthread_mutex_unlock(&lock);
    return &combiners[place];
}

/* A round trip costs far more than a key, so requests that each miss one or two share theirs. */
static bool fetch(const batch_t *batch, records_t claimed)
{
    if (claimed.count == 0 || claimed.count > MAX_SHARED || !batch->kind->loads_for_many ||
        batch->task->work != WORK_ONLINE) {
        return fetch_or_load(batch, claimed);
    }
    return combiner_run(batch->task, combiner_of(batch->kind), &(rider_t){batch, claimed});
}

/* A thread waits for a load only while it holds no claim, so two cannot wait for each other. */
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

    const bool ok = fetch(batch, select_records(batch, claimed, is_missing));

    for (size_t i = 0; claiming && i < claimed.count; i++) {
        local_release(claimed.at[i]->key.hash);
    }
    return ok;
}

/*
 * A transaction sees its own uncommitted rows, so what it loads is not kept, and it waits for
 * nobody's load. Only a worker's batch is worth a round trip to Memcached under its locks.
 */
static bool resolve_in_transaction(const batch_t *batch, records_t missing)
{
    if (batch->task->work == WORK_BULK && missing.count > MAX_SHARED && !batch->kind->local_only) {
        remote_get(batch->task, missing, batch->layout);
        keep_locally(missing);
    }
    return load(batch, select_records(batch, missing, is_missing));
}

static bool resolve(const batch_t *batch, records_t missing)
{
    const usec_t deadline = clock_steady() + PATIENCE;

    if (batch->task->txn != nullptr) {
        return resolve_in_transaction(batch, missing);
    }
    if (!load_and_keep(batch, select_records(batch, missing, is_unshareable))) {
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

bool miss_resolve(task_t *task, const cache_kind_t *kind, record_t *misses, size_t count,
                  str_t *values)
{
    const batch_t batch = {task, kind, cache_layout(kind)};
    records_t distinct = room_for(&batch, count);

    qsort(misses, count, sizeof(*misses), compare_records);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || compare_records(&misses[i - 1], &misses[i]) != 0) {
            distinct.at[distinct.count++] = &misses[i];
        }
    }
    if (!resolve(&batch, distinct)) {
        return false;
    }

    for (size_t i = 0; i < count; i++) {
        if (!misses[i].found) {
            const str_t same = misses[i - 1].value;

            misses[i].value = (str_t){arena_copy(&task->arena, same.ptr, same.len), same.len};
        }
        values[misses[i].index] = misses[i].value;
    }
    return true;
}

bool miss_warm(task_t *task, const cache_kind_t *kind, record_t *records, size_t count)
{
    const batch_t batch = {task, kind, cache_layout(kind)};
    records_t chosen = room_for(&batch, count);

    qsort(records, count, sizeof(*records), compare_records);
    for (size_t i = 0; i < count; i++) {
        if (records[i].found && !kind->local_only && !is_unshareable(&records[i])) {
            records[i].found = false;
            chosen.at[chosen.count++] = &records[i];
        }
    }
    remote_get(task, chosen, batch.layout);

    const records_t missing = select_records(&batch, chosen, is_missing);
    const bool ok = load_and_keep(&batch, missing);

    remote_put(task, missing, batch.layout, false);
    return ok;
}
