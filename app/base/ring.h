/* A bounded queue of bytes from one thread to one other. Neither side ever waits. */
#pragma once

#include <stdatomic.h>

#include "base/buf.h"

typedef struct {
    char *bytes;
    size_t size;
    _Atomic uint64_t written; /* totals, which only grow */
    _Atomic uint64_t taken;
} ring_t;

void ring_init(ring_t *ring, size_t size);
void ring_free(ring_t *ring);

/* Adds all of `bytes`, or nothing if they do not fit. */
bool ring_put(ring_t *ring, str_t bytes);

/* Moves everything that is waiting to the end of `out`. */
void ring_drain(ring_t *ring, buf_t *out);
