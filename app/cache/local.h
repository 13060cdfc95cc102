/* The process tier: a hash table of bounded size, shared by the process's threads. */
#pragma once

#include "cache/record.h"

void local_open(size_t memory);

void local_prefetch(uint64_t hash);

/* The second step, best taken when a whole batch has had the first. */
void local_prefetch_entry(uint64_t hash);

/*
 * Fills in `record` with a copy of a fresh value. With `may_lag`, an outdated one will do while its
 * key changes many times a second.
 */
bool local_get(arena_t *arena, record_t *record, usec_t now, bool may_lag);

/* `last_write` is the position of the key's latest write, by which changes are counted. */
void local_put(const record_t *record, usec_t now, uint64_t last_write);

/* Lets one thread at a time fetch a key. While another key has its place, all may. */
bool local_claim(uint64_t hash);
void local_release(uint64_t hash);
