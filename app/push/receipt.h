/* What vendors' callbacks and clients report after a push has gone. All of it can be repeated. */
#pragma once

#include "push/device/bind.h"
#include "push/provider/settings.h"

typedef enum {
    RECEIPT_DELIVERED,
    RECEIPT_DEAD,
} receipt_kind_t;

typedef struct {
    receipt_kind_t kind;
    str_t token;  /* normalised */
    uint64_t job; /* 0 if the vendor does not echo it; a delivery is then not recorded */
    usec_t time;  /* since when the token is dead; 0 for now */
    str_t reason; /* the vendor's word for a dead token, or empty */
} push_receipt_t;

/* Retires dead tokens and records deliveries. Give it a few thousand at most. */
MUST_CHECK bool push_take_receipts(task_t *task, const provider_t *provider,
                                   const push_receipt_t *receipts, size_t count);

/* PROBLEM_NOT_FOUND unless the proof fits the device and the push went to it. */
MUST_CHECK bool push_take_open(task_t *task, uint64_t job, str_t device_id,
                               const device_proof_t *proof);
