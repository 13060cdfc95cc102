/*
 * What recording a piece writes. Final outcomes go to the ledger. Devices that stay pending go to
 * new slices, by provider and due time, so that nobody waits behind them. Those that the sender is
 * still working on stay in the piece's own slice, which closes when there are none.
 */
#pragma once

#include "push/sender/batch.h"

typedef struct {
    arena_t *arena;
    usec_t now;
    sql_t slices;
    sql_t ledger;
    slice_keys_t closed;
    buf_t dead_tokens; /* dead_token_t */
} piece_rows_t;

piece_rows_t piece_rows_new(arena_t *arena, usec_t now);

/* Takes the deliveries that are being recorded, and moves the locked job's numbers on. */
void piece_rows_add(piece_rows_t *rows, const piece_t *piece, progress_t *locked);

/* In the open transaction. */
[[nodiscard]] bool piece_rows_write(task_t *task, const piece_rows_t *rows);
