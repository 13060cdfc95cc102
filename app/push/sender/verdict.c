#include "push/sender/verdict.h"

#include "push/sender/guard.h"

constexpr int MAX_DOUBLINGS = 8;
constexpr int SENDER_REFUSALS = 2; /* that are retried even while the provider works for others */

/* If the caller wrote part of the request, a refusal may be the message's fault. */
static bool is_tainted(const piece_t *piece, const provider_t *provider)
{
    return piece->job->verbatim || message_override(piece->message, provider).len > 0;
}

void verdict_take(const piece_t *piece, delivery_t *delivery, const verdict_t *verdict,
                  str_t reason)
{
    static const reason_t reasons[] = {
        [VERDICT_ACCEPTED] = REASON_ACCEPTED,        [VERDICT_DEAD] = REASON_TOKEN_DEAD,
        [VERDICT_MAYBE_DEAD] = REASON_TOKEN_REFUSED, [VERDICT_RETRY] = REASON_RETRYING,
        [VERDICT_CONFIG] = REASON_MISCONFIGURED,     [VERDICT_PAYLOAD] = REASON_MESSAGE_REFUSED,
    };

    delivery->note.status = verdict->kind == VERDICT_ACCEPTED ? 0 : verdict->status;
    delivery->note.detail = reason;
    delivery->dead_since =
        verdict->dead_since != 0 ? verdict->dead_since : piece->batch->claimed_at;
    if (verdict->retry_after > 0) {
        delivery->not_before = roundup(clock_now() + verdict->retry_after, SECOND);
    }

    const bool unsent =
        verdict->kind == VERDICT_RETRY && verdict->unsent && verdict->retry_after == 0;

    delivery_decide(delivery, unsent ? REASON_PROVIDER_BUSY : reasons[verdict->kind]);
}

verdict_review_t verdict_review_new(const piece_t *piece)
{
    return (verdict_review_t){.piece = piece};
}

static void retry_later(verdict_review_t *review, delivery_t *delivery, reason_t reason)
{
    if (review->back_off == 0) {
        const usec_t full = push_settings.retry_delay
                            << MIN(review->piece->slice.attempts, MAX_DOUBLINGS);

        review->now = clock_now();
        review->back_off = full + (usec_t)crypto_random_below((uint64_t)full / 4);
    }
    delivery->note.reason = reason;
    delivery->not_before = MAX(delivery->not_before, review->now + review->back_off);
}

void verdict_review(verdict_review_t *review, delivery_t *delivery)
{
    const reason_t reason = delivery->note.reason;

    if (reason == REASON_RETRYING) {
        retry_later(review, delivery, reason);
    }
    if (reason != REASON_TOKEN_REFUSED && reason != REASON_MISCONFIGURED) {
        return;
    }

    const trust_t trust = guard_trust(delivery->provider);

    if (trust == TRUST_HALTED) {
        retry_later(review, delivery, REASON_PROVIDER_HALTED);
    } else if (reason == REASON_TOKEN_REFUSED) {
        const bool believed =
            trust == TRUST_WORKING && !is_tainted(review->piece, delivery->provider);

        delivery->note.reason = believed ? REASON_TOKEN_DEAD : reason;
    } else if (trust == TRUST_WORKING && review->piece->slice.attempts >= SENDER_REFUSALS) {
        delivery->note.reason = REASON_SENDER_REFUSED;
    } else {
        retry_later(review, delivery, reason);
    }
}
