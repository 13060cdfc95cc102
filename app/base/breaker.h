/*
 * A circuit breaker. While it is open, callers fail at once instead of waiting on a dependency that
 * is down; a probe in the background closes it again. Safe from any thread.
 */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

typedef struct {
    const char *name;             /* of the dependency, such as `memcached` */
    const char *node;             /* which one of several; or null */
    usec_t patience;              /* how long failures must last, with no success, to open it */
    _Atomic usec_t failing_since; /* on the steady clock; 0 after a success */
    atomic_bool open;
} breaker_t;

void breaker_succeeded(breaker_t *breaker);

/* Reports a call that began at `began` on the steady clock and failed. */
void breaker_failed(breaker_t *breaker, usec_t began, const char *cause);

static inline bool breaker_is_open(const breaker_t *breaker)
{
    return atomic_load_explicit(&breaker->open, memory_order_relaxed);
}
