/*
 * An outlet: one lane's runs waiting for one provider's link, served in turns.
 *
 * An outlet that cannot keep up is slow. It then keeps only a slice's worth and sends the rest back
 * to the queue, so that it holds up neither the feeders nor the other providers.
 */
#pragma once

#include "push/sender/run.h"

typedef struct {
    const provider_t *provider;
    lane_kind_t lane;

    /* Called when the last delivery of some batch has been decided. */
    void (*on_batch_decided)(void *arg);
    void *arg;

    /* These two are read by feeders, and they add to `waiting`. The rest is the loop's own. */
    atomic_size_t waiting;
    atomic_bool slow;

    link_t *link;
    run_t *first;
    run_t *last;
    size_t queued; /* `waiting`, less what is still on its way here */
    char last_failure[VERDICT_MAX_REASON + 1];
} outlet_t;

/* The first four members must be set. */
void outlet_open(outlet_t *outlet, struct event_base *base);
void outlet_close(outlet_t *outlet);

void outlet_add(outlet_t *outlet, run_t *run);

/* Sends what the link, the guard and the quota allow. */
void outlet_pump(outlet_t *outlet);

/* Gives up the runs that are stopped, expired or have waited too long. Call it often. */
void outlet_sweep(outlet_t *outlet);

/* Gives up all runs. */
void outlet_clear(outlet_t *outlet);
