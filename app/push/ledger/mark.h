/* What is learnt after a vendor has accepted a push. Each counts once for a device. */
#pragma once

#include "push/ledger/trace.h"

/* Stored. */
typedef enum {
    MARK_DELIVERED,
    MARK_OPENED,
} mark_kind_t;

/* It joins an open transaction. A job that is no longer kept is passed over. */
[[nodiscard]] bool mark_add(task_t *task, uint64_t job, mark_kind_t kind,
                            const roster_entry_t *entries, size_t count);

/* Sets the findings' `delivered_at` and `opened_at`. */
[[nodiscard]] bool mark_fill_in(task_t *task, uint64_t job, findings_t findings);
