/* Counts that many writers change at once: all devices, and each topic's subscribers. */
#pragma once

#include "store/txn.h"

constexpr uint64_t TALLY_DEVICES = 0; /* any other subject is a topic's key */

/*
 * In the open transaction. `who` picks one of the subject's rows, so changes that undo each other
 * under the same `who` leave nothing behind.
 */
void tally_add(task_t *task, uint64_t subject, uint64_t who, int64_t change);

[[nodiscard]] bool tally_read(task_t *task, uint64_t subject, uint64_t *total);
