#include "base/ring.h"

#include <stdlib.h>

/* Stands before each message. It is 0 until the message is whole, and then its length plus 1. */
typedef _Atomic uint64_t header_t;

/* Some bytes of the ring, which may wrap around its end. */
typedef struct {
    char *start;
    size_t before_wrap;
    size_t after_wrap;
} span_t;

/* It takes all its pages now, so that a process does not seem to grow for hours. */
void ring_init(ring_t *ring, size_t size)
{
    ENSURE(size % sizeof(header_t) == 0);
    *ring = (ring_t){.bytes = heap_resize(nullptr, size), .size = size};
    explicit_bzero(ring->bytes, size);
}

size_t ring_room_for(size_t len)
{
    return sizeof(header_t) + roundup(len, sizeof(header_t));
}

static header_t *header_at(const ring_t *ring, uint64_t place)
{
    return (header_t *)(ring->bytes + place % ring->size);
}

static span_t message_at(const ring_t *ring, uint64_t place, size_t len)
{
    const size_t start = (place + sizeof(header_t)) % ring->size;
    const size_t before_wrap = MIN(len, ring->size - start);

    return (span_t){ring->bytes + start, before_wrap, len - before_wrap};
}

bool ring_put(ring_t *ring, str_t message)
{
    const size_t room = ring_room_for(message.len);
    uint64_t place = ring->reserved;

    do {
        if (place + room > ring->taken + ring->size) {
            return false;
        }
    } while (!atomic_compare_exchange_weak(&ring->reserved, &place, place + room));

    const span_t span = message_at(ring, place, message.len);

    memcpy(span.start, message.ptr, span.before_wrap);
    memcpy(ring->bytes, message.ptr + span.before_wrap, span.after_wrap);
    atomic_store_explicit(header_at(ring, place), message.len + 1, memory_order_release);
    return true;
}

/* It leaves zeros behind, because any word may be a header on the next lap. */
static void take(ring_t *ring, span_t span, buf_t *out)
{
    buf_add(out, (str_t){span.start, span.before_wrap});
    buf_add(out, (str_t){ring->bytes, span.after_wrap});
    memset(span.start, 0, span.before_wrap);
    memset(ring->bytes, 0, span.after_wrap);
}

void ring_drain(ring_t *ring, buf_t *out)
{
    const uint64_t end = ring->reserved;
    uint64_t place = ring->taken;

    for (uint64_t header; place < end && (header = *header_at(ring, place)) != 0;) {
        take(ring, message_at(ring, place, header - 1), out);
        atomic_store_explicit(header_at(ring, place), 0, memory_order_relaxed);
        place += ring_room_for(header - 1);
    }
    ring->taken = place;
}
