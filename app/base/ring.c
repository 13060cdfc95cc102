#include "base/ring.h"

#include <stdlib.h>

/* It takes all its pages now, so that a process does not seem to grow for hours. */
void ring_init(ring_t *ring, size_t size)
{
    *ring = (ring_t){.bytes = memset(heap_resize(NULL, size), 0, size), .size = size};
}

void ring_free(ring_t *ring)
{
    free(ring->bytes);
    ring->bytes = NULL;
}

bool ring_put(ring_t *ring, str_t bytes)
{
    const uint64_t written = atomic_load_explicit(&ring->written, memory_order_relaxed);
    const uint64_t taken = atomic_load_explicit(&ring->taken, memory_order_acquire);
    const size_t start = written % ring->size;
    const size_t before_wrap = MIN(bytes.len, ring->size - start);

    if (bytes.len > ring->size - (written - taken)) {
        return false;
    }

    memcpy(ring->bytes + start, bytes.ptr, before_wrap);
    memcpy(ring->bytes, bytes.ptr + before_wrap, bytes.len - before_wrap);
    atomic_store_explicit(&ring->written, written + bytes.len, memory_order_release);
    return true;
}

void ring_drain(ring_t *ring, buf_t *out)
{
    const uint64_t written = atomic_load_explicit(&ring->written, memory_order_acquire);
    const uint64_t taken = atomic_load_explicit(&ring->taken, memory_order_relaxed);
    const size_t start = taken % ring->size;
    const size_t len = written - taken;
    const size_t before_wrap = MIN(len, ring->size - start);

    buf_add(out, (str_t){ring->bytes + start, before_wrap});
    buf_add(out, (str_t){ring->bytes, len - before_wrap});
    atomic_store_explicit(&ring->taken, written, memory_order_release);
}
