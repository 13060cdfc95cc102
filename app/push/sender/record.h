/*
 * Records a batch: one transaction, fenced by its lease, that moves what is decided from the queue
 * to the ledger or to later slices, and renews the lease on the rest.
 */
#pragma once

#include "push/sender/batch.h"

/*
 * Before anything is sent: charges caps and books rate limits, together with the record that they
 * were. It does nothing if the batch has neither. After a failure the batch must be dropped.
 */
[[nodiscard]] bool record_admission(task_t *task, batch_t *batch);

/* While and after it is sent. After a failure it can be called again. */
[[nodiscard]] bool record_progress(task_t *task, batch_t *batch);
