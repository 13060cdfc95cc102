/* A run: the open deliveries of one piece that take the same rendered message to one provider. */
#pragma once

#include "push/sender/batch.h"

typedef struct run {
    struct run *next;
    piece_t *piece;
    const provider_t *provider;
    size_t variant;
    usec_t expires_at;
    const rendered_t *message;

    /* Those not yet given to a link. Each has the piece as its `context`. */
    const recipient_t *recipients;
    size_t left;

    usec_t arrived_at; /* at its outlet, on the steady clock */
} run_t;

/* Renders once for each run, and sets the batch's `undecided`. The runs live in the batch. */
run_t *run_plan(batch_t *batch);
