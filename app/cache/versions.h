/*
 * The host's version table, in shared memory: for each key, the log position that a cached record
 * must have reached.
 *
 * A writer marks its keys before COMMIT and settles them after; a marked key is never fresh. The
 * follower adds other hosts' writes, and settles the marks that a writer could not.
 */
#pragma once

#include "store/event_log.h"

/* No record has this position. */
constexpr uint64_t VERSION_NEVER = UINT64_MAX;

[[nodiscard]] bool versions_open(task_t *task);

bool versions_have_started(void);

/* Read it before versions_floor(): a record that is then found fresh has reached this position. */
uint64_t versions_followed(void);

/* What any record needs now, whatever its key. VERSION_NEVER while the host is behind the log. */
uint64_t versions_floor(usec_t now, uint64_t must_see);

/* What a record of this key needs besides. */
uint64_t versions_needed(uint64_t hash);

/* The position of the key's last known write, marked or not. */
uint64_t versions_last_write(uint64_t hash);

void versions_prefetch(uint64_t hash);

/* A position that the database has reached. Read it before a load, and store it with the value. */
uint64_t versions_position(void);

/* The writer's side, as txn_guard_t has it. A thread settles its marks before it makes others. */
uint64_t versions_origin(void);
[[nodiscard]] bool versions_mark(task_t *task, ids_t hashes, uint32_t writer);
void versions_settle(ids_t hashes, uint64_t position);

/* The follower's step. Every process runs it, and whichever finds it due does the work. */
bool versions_follow(task_t *task, const void *arg, bool *more);

constexpr usec_t VERSIONS_FOLLOW_INTERVAL = 40 * MILLISECOND;
