/* A cached value with what identifies and dates it, as both tiers see it. */
#pragma once

#include "base/clock.h"

typedef struct {
    uint64_t hash; /* of the kind and the ids; the version table and the event log know only this */
    uint64_t id;
    uint64_t other;
} record_key_t;

typedef struct {
    record_key_t key;
    uint64_t dated_by; /* the hash whose writes outdate it: mostly its own */
    uint64_t needs;    /* the least position that makes it fresh; see versions_needed() */
    uint64_t renewal;  /* a position that it has reached if it is fresh; see versions_followed() */
    uint64_t position; /* of the event log, read before the value was loaded */
    str_t value;
    bool found;
    bool elsewhere; /* another process holds the lease to load it */
    const struct cache_key *asked;
    size_t index; /* of its key in the caller's batch */
} record_t;

/* Some records of a batch. */
typedef struct {
    record_t **at;
    size_t count;
} records_t;

/* Appends the form that Memcached holds. */
void record_encode(buf_t *out, const record_t *record, uint64_t layout);

/*
 * Fills in `record` from that form, borrowing the value, if it is whole, has this layout, belongs
 * to the record's key and is fresh.
 */
bool record_decode(str_t bytes, uint64_t layout, record_t *record);

/* How long to keep a record. It varies, so that what was loaded together expires apart. */
usec_t record_lifetime(void);
