/* A bounded queue of messages from any number of threads to one. Nobody ever waits. */
#pragma once

#include <stdatomic.h>

#include "base/buf.h"

typedef struct {
    char *bytes;
    size_t size;
    _Atomic uint64_t reserved; /* totals, which only grow */
    _Atomic uint64_t taken;
} ring_t;

/* `size` is a multiple of 8. It lasts as long as the process. */
void ring_init(ring_t *ring, size_t size);

/* The room that a message of this length takes. */
size_t ring_room_for(size_t len);

/* Adds all of `message`, or nothing if it does not fit. */
bool ring_put(ring_t *ring, str_t message);

/* Moves messages to the end of `out`, up to the first that its thread is still writing. */
void ring_drain(ring_t *ring, buf_t *out);
