#include "push/sender/pace.h"

/* Deliveries whose times fall within one step go together. */
constexpr usec_t STEP = 250 * MILLISECOND;

/* Bookings that are missed by more, in a pause or an outage, are made anew and not caught up on. */
constexpr usec_t GRACE = SECOND;

void pace_piece(const piece_t *piece, progress_t *locked, usec_t now)
{
    const slice_t *slice = &piece->slice;
    const usec_t start = MAX(locked->paced_until, now);
    const int64_t rate = piece->job->rate;
    int64_t booked = 0;

    if (rate == 0 || (slice->reason == REASON_RATE_LIMITED && now - slice->ready_at < GRACE)) {
        return;
    }

    for (size_t i = 0; i < piece->count; i++) {
        delivery_t *delivery = &piece->deliveries[i];

        if (delivery_phase(delivery) != PHASE_OPEN) {
            continue;
        }

        const usec_t wait = (start + booked++ * SECOND / rate - now) / STEP * STEP;

        if (wait > 0) {
            delivery->not_before = now + wait;
            delivery_decide(delivery, REASON_RATE_LIMITED);
        }
    }
    locked->paced_until = start + booked * SECOND / rate;
}
