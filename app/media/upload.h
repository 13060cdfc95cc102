/*
 * Taking an upload in. It is accepted once it is durable in this host's spool, and a duty then
 * hands it to the store, so that no request waits for a store.
 */
#pragma once

#include "base/task.h"

/* Whether the user may upload this many bytes. It is asked before the first of them is taken. */
[[nodiscard]] bool upload_admit(task_t *task, uint64_t owner, int64_t size);

/* Makes media of the file that nginx has received under this name. */
[[nodiscard]] bool upload_accept(task_t *task, uint64_t owner, str_t received, uint64_t *id);

/* The same for a file in the media folder, with no quota or deadline. It waits for the store. */
[[nodiscard]] bool upload_import(task_t *task, uint64_t owner, const char *path, uint64_t *id);

/* Hands over what is in the spool. A duty's step. */
bool upload_clear_spool(task_t *task, const void *arg, bool *more);
