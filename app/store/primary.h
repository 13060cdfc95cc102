/*
 * Which server takes the writes. With one address, that one does.
 *
 * With fail-over addresses, a row in the database names it, so all processes agree. A process uses
 * the holder only for a lease's length after the row's beat has moved, and another server is put in
 * only when the beat has stood still for longer than that. So no two are ever in use together, and
 * a primary that any process can still use is never replaced, not even by one that has come back.
 */
#pragma once

#include "store/driver.h"

/* Where a statement may be sent now. Null on failure. */
const address_t *primary_find(task_t *task);

/* For a role, which must then call primary_probe() several times a second. */
void primary_watch(void);

/* For one thread: renews the primary's lease, or replaces a lost one. Returns it, or null. */
const address_t *primary_probe(task_t *task);

void primary_close(void);
