/* Whether nginx takes connections. No request could say that it does not. */
#pragma once

#include <stdatomic.h>

#include "base/clock.h"

/*
 * Connects to IP:PORT, and shows `nginx` as out of service after some seconds without success.
 * `due_by`, which starts as 0, is the host's record of when the next is due.
 */
void front_probe(const char *address, _Atomic usec_t *due_by);
