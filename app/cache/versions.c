#include "cache/versions.h"

#include <errno.h>

#include "base/host.h"
#include "cache/versions_private.h"

/* The promise to other hosts: their writes are seen within this time, or nothing cached is used. */
constexpr usec_t MAX_LAG = 250 * MILLISECOND;

constexpr usec_t SEAT_PATIENCE = 2 * SECOND;

/* More commits than any host could have seen beyond this one. */
constexpr int LOST_MARGIN = 1 << 30;

version_table_t *version_table;

static thread_local seat_t *own_seat;
static thread_local uint64_t position_at_mark;

static void prepare_table(void *memory)
{
    version_table_t *table = memory;
    pthread_mutexattr_t robust;

    pthread_mutexattr_init(&robust);
    pthread_mutexattr_setpshared(&robust, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&robust, PTHREAD_MUTEX_ROBUST);
    for (size_t i = 0; i < VERSION_SEATS; i++) {
        pthread_mutex_init(&table->seats[i].lock, &robust);
    }
    pthread_mutexattr_destroy(&robust);
    table->origin = 1 + crypto_random_below(UINT64_MAX);
}

bool versions_open(task_t *task)
{
    version_table = host_share(task, "versions", sizeof(*version_table), prepare_table);
    return version_table != nullptr;
}

bool versions_have_started(void)
{
    return version_table->checked_at != 0;
}

uint64_t versions_floor(usec_t now, uint64_t must_see)
{
    const usec_t checked_at = (usec_t)version_table->checked_at;
    const uint64_t followed = version_table->followed;
    const uint64_t floor = version_table->floor;

    if (checked_at == 0 || now - checked_at > MAX_LAG || must_see > version_table->position) {
        return VERSION_NEVER;
    }
    return must_see > followed ? MAX(must_see, floor) : floor;
}

uint64_t versions_needed(uint64_t hash)
{
    const slot_t *slot = slot_of(hash);

    return slot->marks != 0 ? VERSION_NEVER : slot_last_write(slot, hash);
}

uint64_t versions_last_write(uint64_t hash)
{
    return slot_last_write(slot_of(hash), hash);
}

void versions_prefetch(uint64_t hash)
{
    __builtin_prefetch(slot_of(hash));
}

uint64_t versions_position(void)
{
    return version_table->position;
}

uint64_t versions_followed(void)
{
    return version_table->followed;
}

uint64_t versions_origin(void)
{
    return version_table->origin;
}

bool seat_try_lock(seat_t *seat)
{
    const int error = pthread_mutex_trylock(&seat->lock);

    return error == 0 || (error == EOWNERDEAD && pthread_mutex_consistent(&seat->lock) == 0);
}

static seat_t *find_clean_seat(void)
{
    for (seat_t *seat = version_table->seats; seat < version_table->seats + VERSION_SEATS; seat++) {
        if (seat->has_marks || !seat_try_lock(seat)) {
            continue;
        }
        if (!seat->has_marks) {
            return seat;
        }
        pthread_mutex_unlock(&seat->lock);
    }
    return nullptr;
}

bool versions_mark(task_t *task, ids_t hashes, uint32_t writer)
{
    const usec_t deadline = clock_steady() + SEAT_PATIENCE;

    ENSURE(own_seat == nullptr);
    while ((own_seat = find_clean_seat()) == nullptr) {
        if (clock_steady() > deadline) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "too many commits are in progress on this host");
        }
        clock_sleep(MILLISECOND);
    }

    position_at_mark = version_table->position;
    own_seat->writer = writer;
    own_seat->has_marks = true;
    for (size_t i = 0; i < hashes.count; i++) {
        slot_of(hashes.at[i])->marks |= seat_mark(own_seat);
    }
    return true;
}

void versions_disown(uint64_t known)
{
    raise_to(&version_table->floor, known + LOST_MARGIN + 1);
    raise_to(&version_table->position, known + LOST_MARGIN);
    version_table->checked_at = 0;
}

void versions_settle(ids_t hashes, uint64_t position)
{
    /* A commit always moves the position on, unless the database has lost some. */
    if (position != 0 && position <= position_at_mark) {
        versions_disown(position_at_mark);
    }

    /* With the outcome unknown the marks stay, as if this writer had died. */
    if (position != 0) {
        raise_to(&version_table->position, position);
        for (size_t i = 0; i < hashes.count; i++) {
            slot_note_write(slot_of(hashes.at[i]), hashes.at[i], position);
        }

        /* Not in one loop, since two of the keys may share a slot and so a mark. */
        for (size_t i = 0; i < hashes.count; i++) {
            slot_of(hashes.at[i])->marks &= ~seat_mark(own_seat);
        }
        own_seat->has_marks = false;
    }

    pthread_mutex_unlock(&own_seat->lock);
    own_seat = nullptr;
}
