/*
 * Daily caps: one unit an owner for a job, however many devices that reaches and however long it
 * takes. Both functions run in the transaction that records the pieces, with their jobs locked.
 */
#pragma once

#include "push/sender/batch.h"

typedef struct {
    piece_t **at;
    size_t count;
} pieces_t;

static inline bool cap_applies(const piece_t *piece)
{
    return piece->category->daily_cap > 0;
}

/* Charges the owners of open deliveries, and decides those of owners who have nothing left. */
[[nodiscard]] bool cap_charge(task_t *task, pieces_t pieces);

/* After the pieces are written: pays back owners whose last device has now failed like the rest. */
[[nodiscard]] bool cap_refund(task_t *task, pieces_t pieces);
