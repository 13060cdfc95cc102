#include "push/sender/run.h"

typedef struct {
    run_t run;
    buf_t recipients;
} growing_run_t;

/* `runs` is a list whose head belongs to the piece, as far as the piece has any runs yet. */
static growing_run_t *run_for(run_t **runs, piece_t *piece, const delivery_t *delivery)
{
    arena_t *arena = &piece->batch->task.arena;
    const size_t variant =
        delivery->locale.len > 0 ? message_variant(piece->message, delivery->locale) : 0;

    for (run_t *run = *runs; run != nullptr && run->piece == piece; run = run->next) {
        if (run->provider == delivery->provider && run->variant == variant &&
            run->expires_at == delivery->expires_at) {
            return (growing_run_t *)run;
        }
    }

    const envelope_t envelope = {piece->job->id, delivery->expires_at, piece->job->verbatim};
    growing_run_t *fresh = ARENA_NEW(arena, growing_run_t, 1);

    fresh->recipients.arena = arena;
    fresh->run = (run_t){
        .next = *runs,
        .piece = piece,
        .provider = delivery->provider,
        .variant = variant,
        .expires_at = delivery->expires_at,
        .message = message_render(arena, piece->message, variant, &envelope, delivery->provider),
    };
    *runs = &fresh->run;
    return fresh;
}

run_t *run_plan(batch_t *batch)
{
    run_t *runs = nullptr;
    size_t open = 0;

    /* Backwards, so that the list ends up in the order of the pieces. */
    for (size_t i = batch->count; i-- > 0;) {
        piece_t *piece = &batch->pieces[i];

        for (size_t k = 0; !piece->closed && k < piece->count; k++) {
            const delivery_t *delivery = &piece->deliveries[k];

            if (delivery_phase(delivery) == PHASE_OPEN) {
                const recipient_t recipient = {delivery->token, delivery->device, piece, k};
                growing_run_t *growing = run_for(&runs, piece, delivery);

                buf_add(&growing->recipients, STR_OF(recipient));
                growing->run.recipients = (const recipient_t *)growing->recipients.ptr;
                growing->run.left++;
                open++;
            }
        }
    }
    batch->undecided = open;
    return runs;
}
