/* Keeps the version table in step with the event log. */
#include "base/log.h"
#include "cache/snapshot.h"
#include "cache/versions_private.h"
#include "store/event.h"
#include "store/id.h"

/* Rows of the log. A host that is further behind forgets its cache instead of reading them. */
constexpr int MAX_BACKLOG = 20000;

/* After longer than this, rows that the host has not read may have been pruned. */
constexpr usec_t MAX_ABSENCE = EVENT_LOG_KEEP / 2;

/*
 * The dead writer's COMMIT may still be on its way, so its lock in the log is waited for. Which
 * keys it had marked is unknown, but going through all slots takes a few milliseconds.
 */
static bool settle_for(task_t *task, seat_t *seat)
{
    uint64_t position = 0;

    if (!event_log_wait_for(task, seat->writer) || !event_log_position(task, &position)) {
        return false;
    }

    raise_to(&version_table->position, position);
    for (slot_t *slot = version_table->slots; slot < version_table->slots + VERSION_SLOTS; slot++) {
        if (slot->marks & seat_mark(seat)) {
            raise_to(&slot->earlier, position);
            slot->marks &= ~seat_mark(seat);
        }
    }
    seat->has_marks = false;
    return true;
}

static bool settle_abandoned(task_t *task)
{
    bool ok = true;

    for (seat_t *seat = version_table->seats; ok && seat < version_table->seats + VERSION_SEATS;
         seat++) {
        if (seat->has_marks && seat_try_lock(seat)) {
            ok = !seat->has_marks || settle_for(task, seat);
            pthread_mutex_unlock(&seat->lock);
        }
    }
    return ok;
}

typedef struct {
    arena_t *arena;
    uint64_t position;
    ids_t withdrawn;
} news_t;

static void apply_row(void *arg, const str_t *cells, size_t)
{
    news_t *news = arg;

    for (size_t at = 0; at + sizeof(uint64_t) <= cells[0].len; at += sizeof(uint64_t)) {
        uint64_t hash = 0;

        memcpy(&hash, cells[0].ptr + at, sizeof(hash));
        slot_note_write(slot_of(hash), hash, news->position);
    }
    for (unpack_t in = {.rest = cells[1]}; unpack_has_more(&in);) {
        const event_t event = event_unpack(&in);

        if (event.type == EVENT_WITHDRAWAL) {
            ids_add(news->arena, &news->withdrawn, event.subject);
        }
    }
}

static bool apply_other_hosts(task_t *task, const event_heads_t *heads, uint64_t position)
{
    news_t news = {.arena = &task->arena, .position = position};
    event_heads_t known;

    for (size_t writer = 0; writer < EVENT_WRITERS; writer++) {
        known.at[writer] = version_table->heads[writer];
    }

    const sql_t range = event_log_between(task, &known, heads);
    const bool ok = sql_is_empty(&range) ||
                    db_scan(task, apply_row, &news,
                            SQL("SELECT stale, events FROM events WHERE (?) AND origin <> ?",
                                &range, versions_origin()));

    if (news.withdrawn.count > 0) {
        snapshot_bury(task, news.withdrawn);
    }
    return ok;
}

/* A restore or a fail-over lost commits. Their positions and ids must never be used again. */
static bool leap_over_lost_history(task_t *task, uint64_t known, uint64_t position)
{
    log_error("history_lost", "the database has lost commits that this host had seen");
    versions_disown(known);
    return id_leap(task) && event_log_leap(task, version_table->floor - position);
}

static bool is_too_far_behind(usec_t now, uint64_t position)
{
    const usec_t checked_at = (usec_t)version_table->checked_at;

    return checked_at == 0 || now - checked_at > MAX_ABSENCE ||
           position > version_table->followed + MAX_BACKLOG;
}

static bool catch_up(task_t *task, usec_t now)
{
    const uint64_t known = version_table->position;
    event_heads_t heads;
    uint64_t position = 0;

    if (!event_log_heads(task, &heads, &position)) {
        return false;
    }
    if (position < known) {
        return leap_over_lost_history(task, known, position);
    }

    const bool start_over = is_too_far_behind(now, position);

    raise_to(&version_table->position, position);
    if (start_over) {
        raise_to(&version_table->floor, position);
    } else if (!apply_other_hosts(task, &heads, position)) {
        return false;
    }

    for (size_t writer = 0; writer < EVENT_WRITERS; writer++) {
        if (start_over) {
            version_table->heads[writer] = heads.at[writer];
        } else {
            raise_to(&version_table->heads[writer], heads.at[writer]);
        }
    }
    raise_to(&version_table->followed, position);
    raise_to(&version_table->checked_at, (uint64_t)now);
    return true;
}

bool versions_follow(task_t *task, const void *, bool *)
{
    const usec_t now = clock_steady();
    uint64_t tried_at = version_table->tried_at;

    if (now - (usec_t)tried_at < VERSIONS_FOLLOW_INTERVAL ||
        !atomic_compare_exchange_strong(&version_table->tried_at, &tried_at, (uint64_t)now)) {
        return true;
    }
    return catch_up(task, now) && settle_abandoned(task);
}
