/* What vendors report later, by calling us: deliveries and dead tokens. */
#pragma once

#include "push/provider/settings.h"

typedef struct {
    str_t token;
    uint64_t job; /* 0 if the vendor does not say */
    bool dead;    /* else delivered */
    usec_t time;
} callback_receipt_t;

/* How far a signature's time may be from ours. */
constexpr usec_t CALLBACK_FRESHNESS = 10 * MINUTE;

constexpr int CALLBACK_MAX_RECEIPTS = 100000;

typedef struct {
    str_t secret;    /* from the URL */
    str_t signature; /* Huawei's header */
    str_t body;

    /* What reading it yields. */
    callback_receipt_t *receipts;
    size_t count;
    size_t capacity;
    str_t nonce; /* if not empty, no other callback may have used it */
} callback_t;

/* Fails with PROBLEM_UNAUTHENTICATED unless this provider's vendor sent it. */
[[nodiscard]] bool callback_read(task_t *task, const provider_t *provider, callback_t *callback);

/* For vendors' files. `milliseconds` is the vendor's time as text; junk counts as now. */
[[nodiscard]] bool callback_add(task_t *task, callback_t *callback, callback_receipt_t receipt,
                                str_t milliseconds);

/* For vendors' files: fails as unauthenticated, in the same words whatever was wrong. */
[[nodiscard]] bool callback_refuse(task_t *task);
