/* From a vendor's verdict to a delivery's fate: retries, back-off, and whom to believe. */
#pragma once

#include "push/sender/batch.h"

/* On the loop's thread. `reason` must outlive the batch's record. */
void verdict_take(const piece_t *piece, delivery_t *delivery, const verdict_t *verdict,
                  str_t reason);

/* One look at a piece's decided deliveries, at one time, so that they are retried together. */
typedef struct {
    const piece_t *piece;
    usec_t now;
    usec_t back_off; /* both are 0 until they are needed */
} verdict_review_t;

verdict_review_t verdict_review_new(const piece_t *piece);

/*
 * Just before it is recorded. A refusal that could be the token's fault or a setting's is judged
 * only now, when the provider's other replies are in.
 */
void verdict_review(verdict_review_t *review, delivery_t *delivery);
