/*
 * The event log: one row for each transaction that made events or outdated cache keys.
 *
 * Commit order is not id order on any engine, so rows are keyed by (writer, sequence). A writer is
 * only a counter row: a transaction locks one last, which makes that writer's rows commit in order.
 * A reader keeps one sequence number a writer.
 *
 * The sum of the counters is the log's position. Snapshots of one database contain one another, so
 * a snapshot with a position of at least P holds every commit that a snapshot at P held.
 */
#pragma once

#include "store/txn.h"

constexpr int EVENT_WRITERS = 64;

typedef struct {
    uint64_t at[EVENT_WRITERS];
} event_heads_t;

/* Which writer a connection of this process uses. Any would be correct; this spreads them. */
uint32_t event_log_writer(uint32_t connection_number);

/* The transaction's last statements. */
[[nodiscard]] bool event_log_append(task_t *task, uint32_t writer, uint64_t origin, str_t events,
                                    ids_t stale);

[[nodiscard]] bool event_log_position(task_t *task, uint64_t *position);

/* Reads the counters in one snapshot, and their sum. */
[[nodiscard]] bool event_log_heads(task_t *task, event_heads_t *heads, uint64_t *position);

/* A condition for the rows after `from` and up to `to`. Empty if there are none. */
sql_t event_log_between(task_t *task, const event_heads_t *from, const event_heads_t *to);

/* Returns once no transaction that holds `writer` now is still open. */
[[nodiscard]] bool event_log_wait_for(task_t *task, uint32_t writer);

/* Moves the position forward without any rows, past positions that a lost history had used. */
[[nodiscard]] bool event_log_leap(task_t *task, uint64_t distance);

/* Rows are kept at least this long, and until every consumer has had them. */
constexpr usec_t EVENT_LOG_KEEP = HOUR;
