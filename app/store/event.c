#include "store/event.h"

#include "base/service.h"
#include "store/event_log.h"
#include "store/txn_private.h"

constexpr usec_t POLL_INTERVAL = 25 * MILLISECOND;

/* After a batch, a patient consumer rests this long for each commit since the one before. */
constexpr usec_t REST_A_COMMIT = 5 * MILLISECOND;

constexpr int ROWS_A_WRITER = 32;    /* in one batch */
constexpr int BYTES_A_BATCH = 20000; /* of packed events: about 1,000 */
constexpr int EVENTS_A_CALL = 1000;
constexpr int PRUNE_BATCH = 500;

void event_record(task_t *task, event_t event)
{
    ENSURE(task->txn != nullptr);
    pack_number(&task->txn->events, event.type);
    pack_number(&task->txn->events, event.actor);
    pack_number(&task->txn->events, event.subject);
    pack_number(&task->txn->events, event.detail);
}

event_t event_unpack(unpack_t *in)
{
    event_t event = {.type = (uint32_t)unpack_number(in)};

    event.actor = unpack_number(in);
    event.subject = unpack_number(in);
    event.detail = unpack_number(in);
    return event;
}

static void collect_events(void *events, const str_t *cells, size_t)
{
    for (unpack_t in = {.rest = cells[1]}; unpack_has_more(&in);) {
        event_t event = event_unpack(&in);

        event.time = cell_i64(cells[0]);
        buf_add(events, STR_OF(event));
    }
}

static event_heads_t place_from(str_t stored)
{
    event_heads_t place = {};

    if (stored.len == sizeof(place)) {
        memcpy(&place, stored.ptr, sizeof(place));
    }
    return place;
}

/* Sequences have a gap after a leap or a pruning, which a batch must not crawl through. */
static bool skip_gap(task_t *task, uint32_t writer, uint64_t head, uint64_t *place)
{
    uint64_t next = 0;
    const bool ok = db_select_number(
        task, &next,
        SQL("SELECT MIN(sequence) FROM events WHERE writer = ? AND sequence > ?", writer, *place));

    *place = next > 0 ? MIN(next - 1, head) : head;
    return ok;
}

typedef struct {
    const event_consumer_t *consumer;
    event_heads_t heads;
    bool more;
} batch_t;

static bool choose_range(task_t *task, batch_t *batch, event_heads_t *from, event_heads_t *to)
{
    for (uint32_t writer = 0; writer < EVENT_WRITERS; writer++) {
        const uint64_t head = MAX(batch->heads.at[writer], from->at[writer]);

        if (head - from->at[writer] > ROWS_A_WRITER &&
            !skip_gap(task, writer, head, &from->at[writer])) {
            return false;
        }
        to->at[writer] = MIN(head, from->at[writer] + ROWS_A_WRITER);
        batch->more |= to->at[writer] < head;
    }
    return true;
}

typedef struct {
    const event_heads_t *from;
    size_t at_depth[ROWS_A_WRITER];
} sizes_t;

static void note_size(void *arg, const str_t *cells, size_t)
{
    sizes_t *sizes = arg;

    sizes->at_depth[cell_u64(cells[1]) - sizes->from->at[cell_u64(cells[0])] - 1] +=
        cell_u64(cells[2]);
}

/* One row can hold hundreds of events, so the range is cut to as many rows a writer as fit. */
static bool narrow_range(task_t *task, batch_t *batch, const event_heads_t *from, event_heads_t *to)
{
    const sql_t range = event_log_between(task, from, to);
    sizes_t sizes = {.from = from};
    size_t depth = 1;

    if (!sql_is_empty(&range) &&
        !db_scan(task, note_size, &sizes,
                 SQL("SELECT writer, sequence, LENGTH(events) FROM events WHERE ?", &range))) {
        return false;
    }

    for (size_t total = sizes.at_depth[0];
         depth < ROWS_A_WRITER && total + sizes.at_depth[depth] <= BYTES_A_BATCH; depth++) {
        total += sizes.at_depth[depth];
    }
    for (size_t writer = 0; writer < EVENT_WRITERS; writer++) {
        batch->more |= to->at[writer] > from->at[writer] + depth;
        to->at[writer] = MIN(to->at[writer], from->at[writer] + depth);
    }
    return true;
}

static bool handle_range(task_t *task, const event_consumer_t *consumer, const sql_t *range)
{
    buf_t events = {.arena = &task->arena};
    bool ok = db_scan(
        task, collect_events, &events,
        SQL("SELECT created_at, events FROM events WHERE (?) AND events <> '' ORDER BY created_at",
            range));
    const size_t count = events.len / sizeof(event_t);

    for (size_t first = 0; ok && first < count; first += EVENTS_A_CALL) {
        ok = consumer->handle(task, (const event_t *)events.ptr + first,
                              MIN(count - first, EVENTS_A_CALL));
    }
    return ok;
}

static bool consume_batch(task_t *task, void *arg)
{
    batch_t *batch = arg;
    const char *name = batch->consumer->name;
    event_heads_t to;
    rows_t stored;

    db_queue(task, SQL("INSERT INTO event_consumers (name, place) VALUES (?, '') "
                       "ON DUPLICATE KEY UPDATE name = name",
                       name));
    if (!db_select(task, &stored,
                   SQL("SELECT place FROM event_consumers WHERE name = ? FOR UPDATE", name))) {
        return false;
    }

    event_heads_t from = place_from(stored.cells[0]);

    if (!choose_range(task, batch, &from, &to) || !narrow_range(task, batch, &from, &to)) {
        return false;
    }

    const sql_t range = event_log_between(task, &from, &to);

    db_queue(task, SQL("UPDATE event_consumers SET place = ? WHERE name = ?", STR_OF(to), name));
    return sql_is_empty(&range) || handle_range(task, batch->consumer, &range);
}

static bool consume(task_t *task, const void *consumer, bool *more)
{
    static thread_local uint64_t caught_up_at; /* a position; each consumer has its own thread */
    batch_t batch = {.consumer = consumer};
    uint64_t position = 0;

    if (!event_log_heads(task, &batch.heads, &position)) {
        return false;
    }
    if (position == caught_up_at) {
        return true;
    }

    /* The handler's cached reads must reflect the writes that made these events, on any host. */
    task->must_see = position;
    if (!txn_run(task, consume_batch, &batch)) {
        return false;
    }
    if (!batch.more && caught_up_at != 0) {
        service_sleep(
            MIN((usec_t)(position - caught_up_at) * REST_A_COMMIT, batch.consumer->patience));
    }
    caught_up_at = batch.more ? 0 : position;
    *more = batch.more;
    return true;
}

void event_consume(const event_consumer_t *consumer)
{
    service_add_duty(&(duty_t){.name = consumer->name,
                               .work = WORK_BULK,
                               .interval = POLL_INTERVAL,
                               .step = consume,
                               .arg = consumer});
}

/* What every consumer has had. With no consumer yet, that is nothing. */
static bool find_consumed(task_t *task, event_heads_t *consumed)
{
    rows_t places;

    if (!db_select(task, &places, SQL("SELECT place FROM event_consumers"))) {
        return false;
    }

    *consumed = (event_heads_t){};
    for (size_t i = 0; i < places.count; i++) {
        const event_heads_t place = place_from(places.cells[i]);

        for (size_t writer = 0; writer < EVENT_WRITERS; writer++) {
            consumed->at[writer] =
                i == 0 ? place.at[writer] : MIN(consumed->at[writer], place.at[writer]);
        }
    }
    return true;
}

/* A writer's rows are in time order, so only its first few are looked at. */
static bool prune_writer(task_t *task, uint32_t writer, uint64_t consumed, bool *more)
{
    uint64_t last = 0;
    uint64_t deleted = 0;
    const bool ok =
        db_select_number(task, &last,
                         SQL("SELECT MAX(sequence) FROM (SELECT sequence, created_at FROM events "
                             "WHERE writer = ? AND sequence <= ? ORDER BY sequence LIMIT ?) oldest "
                             "WHERE created_at < ?",
                             writer, consumed, PRUNE_BATCH, clock_now() - EVENT_LOG_KEEP)) &&
        (last == 0 ||
         db_exec(task, &deleted,
                 SQL("DELETE FROM events WHERE writer = ? AND sequence <= ?", writer, last)));

    *more |= deleted == PRUNE_BATCH;
    return ok;
}

bool event_prune(task_t *task, const void *, bool *more)
{
    event_heads_t consumed;
    bool ok = find_consumed(task, &consumed);

    for (uint32_t writer = 0; ok && writer < EVENT_WRITERS; writer++) {
        ok = consumed.at[writer] == 0 || prune_writer(task, writer, consumed.at[writer], more);
    }
    return ok;
}
