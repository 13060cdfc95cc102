/* Whether nginx takes connections. No request could say that it does not. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

bool front_is_address(const char *text);

/*
 * Connects to IP:PORT, and shows `nginx` as out of service after some seconds without success.
 * `seen_at`, which starts as 0, is the host's record of the last one.
 */
void front_probe(const char *address, _Atomic usec_t *seen_at);
