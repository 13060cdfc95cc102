/*
 * One Memcached node, as one thread talks to it. This is the only module that knows libmemcached.
 *
 * Changes are sent without waiting for replies. A get that follows them is answered after they took
 * effect, so a whole batch costs one round trip. A failure shows at that get or at the flush.
 */
#pragma once

#include "base/clock.h"

typedef struct memcached_link memcached_link_t;

/* Connects at first use. */
memcached_link_t *memcached_link_new(const char *address, usec_t timeout);
void memcached_link_free(memcached_link_t *link);

/* Keys must be printable ASCII without spaces. */
void memcached_link_set(memcached_link_t *link, str_t key, str_t value, usec_t lifetime);
void memcached_link_add(memcached_link_t *link, str_t key, str_t value, usec_t lifetime);
void memcached_link_delete(memcached_link_t *link, str_t key);

/* Copies the value of each key that has one into `values`, and leaves the others alone. */
[[nodiscard]] bool memcached_link_get(memcached_link_t *link, arena_t *arena, const str_t *keys,
                                      size_t count, str_t *values);

[[nodiscard]] bool memcached_link_flush(memcached_link_t *link);

/* Why a call failed. After a failure the link is out of step, and good only for freeing. */
const char *memcached_link_error(const memcached_link_t *link);
