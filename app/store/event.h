/*
 * Events: how one part of Belfry tells another that something happened, without including it.
 *
 * Events of different transactions can arrive in either order, and long after the fact. So a
 * consumer treats an event as a hint to look at the current state.
 */
#pragma once

#include "base/pack.h"
#include "store/txn.h"

/* The one type that is not the entities': the cache tells other hosts that `subject` is hidden. */
constexpr int EVENT_WITHDRAWAL = 0;

typedef struct {
    uint32_t type;
    uint64_t actor;
    uint64_t subject;
    uint64_t detail;
    usec_t time; /* filled in by the log */
} event_t;

/* Adds an event to the open transaction. */
void event_record(task_t *task, event_t event);

/* Reads the next event from the `events` of a row of the log. */
event_t event_unpack(unpack_t *in);

typedef struct {
    const char *name; /* its place in the log is stored under this name, so keep it stable */

    /* Gets up to 1,000 events, in the transaction that moves that place on: so exactly once. */
    bool (*handle)(task_t *task, const event_t *events, size_t count);

    /* While events keep coming, they may wait this long to make a larger batch. */
    usec_t patience;
} event_consumer_t;

/* Starts a duty that feeds the consumer. Any number of processes may do so. */
void event_consume(const event_consumer_t *consumer);

/* Deletes a bounded number of log rows that nobody needs any more. A duty's step. */
bool event_prune(task_t *task, const void *arg, bool *more);
