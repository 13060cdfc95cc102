/* A lane's event loop: a thread with an outlet, and so its own connections, for each provider. */
#pragma once

#include "push/sender/run.h"

typedef struct dispatch dispatch_t;

/* `on_batch_decided` is called on the loop's thread. */
dispatch_t *dispatch_start(lane_kind_t lane, void (*on_batch_decided)(void *arg), void *arg);

/* From any thread. The runs and their batch must last until the batch has no undecided delivery. */
void dispatch_hand(dispatch_t *dispatch, run_t *runs);

typedef struct {
    size_t flowing;   /* recipients that wait at outlets that keep up */
    size_t stuck;     /* and at slow ones */
    uint64_t blocked; /* a bit for each provider that wants no more for now */
} backlog_t;

backlog_t dispatch_backlog(const dispatch_t *dispatch);

/* From now on nothing more is sent, and what is handed over is given back. */
void dispatch_refuse(dispatch_t *dispatch);

/* Waits for the vendors' answers until `deadline` on the steady clock, and frees the loop. */
void dispatch_stop(dispatch_t *dispatch, usec_t deadline);
