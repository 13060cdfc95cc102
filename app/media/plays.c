#include "media/plays.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/host.h"
#include "entity/counter.h"
#include "entity/item.h"
#include "list/ranking.h"

constexpr usec_t WINDOW = HOUR;

/* A process passes a listener's further ranges on at most this often. The database decides. */
constexpr usec_t RECHECK_INTERVAL = 2 * MINUTE;

constexpr int RECENT_SLOTS = 1 << 17;
constexpr int MOST_PENDING = 1 << 16;
constexpr int FLUSH_BATCH = 1000;
constexpr int PRUNE_BATCH = 1000;

typedef struct {
    uint64_t id; /* of the pair of item and listener */
    uint64_t item;
} play_t;

static _Atomic uint64_t recent[RECENT_SLOTS];

static struct {
    pthread_mutex_t lock; /* held only to copy */
    play_t at[MOST_PENDING];
    size_t count;
} pending = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void enqueue(const play_t *plays, size_t count)
{
    pthread_mutex_lock(&pending.lock);
    count = MIN(count, MOST_PENDING - pending.count);
    memcpy(pending.at + pending.count, plays, count * sizeof(*plays));
    pending.count += count;
    pthread_mutex_unlock(&pending.lock);
}

static size_t dequeue(play_t *plays, size_t most)
{
    pthread_mutex_lock(&pending.lock);

    const size_t count = MIN(most, pending.count);

    pending.count -= count;
    memcpy(plays, pending.at + pending.count, count * sizeof(*plays));
    pthread_mutex_unlock(&pending.lock);
    return count;
}

/* Under the secret, so that the table names no address and no user. */
void plays_note(uint64_t item, str_t listener)
{
    const uint64_t id = str_hash(listener, str_hash(str_from(host_settings.secret), item));
    const uint64_t mark = id + (uint64_t)(clock_steady() / RECHECK_INTERVAL);

    if (atomic_exchange_explicit(&recent[id % RECENT_SLOTS], mark, memory_order_relaxed) != mark) {
        enqueue(&(play_t){id, item}, 1);
    }
}

typedef struct {
    play_t plays[FLUSH_BATCH];
    size_t count;
} batch_t;

static bool *counted_lately(task_t *task, ids_t sorted)
{
    bool *counted = ARENA_NEW(&task->arena, bool, sorted.count);
    ids_t found;

    if (!db_select_ids(task, &found,
                       SQL("SELECT id FROM plays WHERE id IN (?) AND counted_at > ?", sorted,
                           clock_now() - WINDOW))) {
        return nullptr;
    }
    for (size_t i = 0; i < found.count; i++) {
        counted[ids_find(sorted, found.at[i])] = true;
    }
    return counted;
}

/* The items' locks keep two processes from both finding a listener new. It is safe to repeat. */
static bool count_batch(task_t *task, void *arg)
{
    static const counter_t play_count = {&item_counts_entity, "play_count"};
    const batch_t *batch = arg;
    const usec_t now = clock_now();
    sql_t rows = sql_new(&task->arena);
    ids_t ids = {};
    ids_t items = {};
    ids_t played = {};

    for (size_t i = 0; i < batch->count; i++) {
        ids_add(&task->arena, &ids, batch->plays[i].id);
        ids_add(&task->arena, &items, batch->plays[i].item);
    }
    ids_sort_unique(&ids);
    ids_sort_unique(&items);
    entity_queue_lock(task, &item_entity, items);

    bool *counted = counted_lately(task, ids);

    for (const play_t *play = batch->plays;
         counted != nullptr && play < batch->plays + batch->count; play++) {
        if (!counted[ids_find(ids, play->id)]) {
            counted[ids_find(ids, play->id)] = true;
            sql_join(&rows, ",", SQL("(?,?)", play->id, now));
            ids_add(&task->arena, &played, play->item);
        }
    }
    if (played.count > 0) {
        db_queue(task, SQL("INSERT INTO plays (id, counted_at) VALUES ? "
                           "ON DUPLICATE KEY UPDATE counted_at = ?",
                           &rows, now));
        counter_add(task, &play_count, played, 1);
        ranking_touch(task, played);
    }
    return counted != nullptr;
}

bool plays_flush(task_t *task, const void *, bool *more)
{
    batch_t *batch = arena_alloc(&task->arena, sizeof(*batch));

    batch->count = dequeue(batch->plays, FLUSH_BATCH);
    *more = batch->count == FLUSH_BATCH;
    if (batch->count > 0 && !txn_run(task, count_batch, batch)) {
        enqueue(batch->plays, batch->count);
        return false;
    }
    return true;
}

/* It goes round the ids, which spares the table an index that would grow at one end. */
bool plays_prune(task_t *task, const void *, bool *more)
{
    static uint64_t from;
    const usec_t over = clock_now() - WINDOW;
    ids_t ids;

    if (!db_select_ids(
            task, &ids,
            SQL("SELECT id FROM plays WHERE id >= ? ORDER BY id LIMIT ?", from, PRUNE_BATCH))) {
        return false;
    }
    *more = ids.count == PRUNE_BATCH;
    from = *more ? ids.at[ids.count - 1] : 0;
    return ids.count == 0 ||
           db_exec(task, nullptr,
                   SQL("DELETE FROM plays WHERE id IN (?) AND counted_at <= ?", ids, over));
}
