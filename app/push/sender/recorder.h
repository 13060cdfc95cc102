/*
 * A lane's recorder: a thread that looks after the batches that are being sent. It records each as
 * it ends, and twice a second until then; keeps their leases; and brings them pauses and cancels.
 */
#pragma once

#include "push/sender/batch.h"

typedef struct recorder recorder_t;

recorder_t *recorder_start(void);

/* From any thread. The recorder frees the batch. */
void recorder_adopt(recorder_t *recorder, batch_t *batch);

/* From any thread: some batch has ended. `arg` is the recorder. */
void recorder_wake(void *arg);

typedef struct {
    size_t in_memory;  /* deliveries */
    size_t unrecorded; /* of those */
    bool lapsing;      /* a lease may be over, so a claim could take the lane's own work again */
} load_t;

load_t recorder_load(recorder_t *recorder);

/* Once the loop has ended: gives all that is left back to the queue, and frees the recorder. */
void recorder_stop(recorder_t *recorder);
