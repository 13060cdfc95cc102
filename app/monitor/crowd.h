/*
 * Counts the distinct users of a recent stretch of time in fixed memory, to within about 2%. It is
 * a HyperLogLog whose registers remember when each rank was last seen. Safe from any thread.
 */
#pragma once

#include "base/core.h"

constexpr int CROWD_REGISTERS = 4096;
constexpr int CROWD_RANKS = 18; /* enough for some hundred million users */

/* A zeroed crowd is empty. */
typedef struct {
    _Atomic uint32_t seen_at[CROWD_RANKS][CROWD_REGISTERS];
} crowd_t;

/* Times are in seconds on any one clock, from 1 on. */
void crowd_add(crowd_t *crowd, uint64_t user, uint32_t now);
int64_t crowd_count(const crowd_t *crowd, uint32_t since);
