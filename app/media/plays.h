/* Play counts: one for a listener and an item in any hour, on whichever hosts they are served. */
#pragma once

#include "base/task.h"

/* Never waits on anything outside the process. With no room left, the play is lost. */
void plays_note(uint64_t item, str_t listener);

/* Writes a batch of what was noted. A duty's step. */
bool plays_flush(task_t *task, const void *arg, bool *more);

/* Forgets some of the listeners whose hour is over. A duty's step. */
bool plays_prune(task_t *task, const void *arg, bool *more);
