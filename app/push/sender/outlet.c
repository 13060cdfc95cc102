#include "push/sender/outlet.h"

#include "base/text.h"
#include "push/sender/guard.h"
#include "push/sender/quota.h"
#include "push/sender/verdict.h"

constexpr usec_t SLOW_AFTER = SECOND;

/* Tokens are read again after this long, and other jobs get their turn. */
constexpr usec_t LONGEST_WAIT = 5 * SECOND;

constexpr int TURN = 1000; /* recipients of one run: the most that a vendor takes in one request */
constexpr int SMALL_RUN = 64; /* is let into a slow outlet that is full */

/* The batch may be freed as soon as this returns. */
static void count_decided(const outlet_t *outlet, batch_t *batch, size_t count)
{
    if (atomic_fetch_sub(&batch->undecided, count) == count) {
        outlet->on_batch_decided(outlet->arg);
    }
}

static void on_verdict(void *owner, const recipient_t *recipient, const verdict_t *verdict)
{
    outlet_t *outlet = owner;
    const piece_t *piece = recipient->context;
    str_t reason = STR("");

    if (verdict->reason.len > 0) {
        reason =
            str_copy(&piece->batch->loop_arena, text_truncate(verdict->reason, VERDICT_MAX_REASON));
    }
    if (verdict->kind == VERDICT_RETRY || verdict->kind == VERDICT_ACCEPTED) {
        memcpy(outlet->last_failure, reason.ptr, reason.len + 1);
    }
    guard_note(outlet->provider, verdict, piece->slice.attempts > 0);
    verdict_take(piece, &piece->deliveries[recipient->index], verdict, reason);
    count_decided(outlet, piece->batch, 1);
}

static void on_room(void *outlet)
{
    outlet_pump(outlet);
}

void outlet_open(outlet_t *outlet, struct event_base *base)
{
    outlet->link =
        link_open(base, outlet->provider, &(link_handler_t){on_verdict, on_room, outlet});
}

void outlet_close(outlet_t *outlet)
{
    link_close(outlet->link);
}

static void push_back(outlet_t *outlet, run_t *run)
{
    run->next = nullptr;
    *(outlet->first != nullptr ? &outlet->last->next : &outlet->first) = run;
    outlet->last = run;
    outlet->queued += run->left;
}

static run_t *pop_front(outlet_t *outlet)
{
    run_t *run = outlet->first;

    outlet->first = run->next;
    outlet->queued -= run->left;
    return run;
}

static str_t trouble(const outlet_t *outlet, arena_t *arena, reason_t reason)
{
    halt_t halt;

    if (reason == REASON_PROVIDER_HALTED && guard_describe(arena, outlet->provider, &halt)) {
        return halt.reply;
    }
    return reason == REASON_PROVIDER_BUSY || reason == REASON_EXPIRED
               ? str_copy(arena, str_from(outlet->last_failure))
               : STR("");
}

/* The run must not be in the queue. */
static void give_up(outlet_t *outlet, const run_t *run, reason_t reason)
{
    batch_t *batch = run->piece->batch;
    const str_t detail = trouble(outlet, &batch->loop_arena, reason);

    for (size_t i = 0; i < run->left; i++) {
        delivery_t *delivery = &run->piece->deliveries[run->recipients[i].index];

        if (detail.len > 0) {
            delivery->note.status = 0;
            delivery->note.detail = detail;
        }
        delivery_decide(delivery, reason);
    }
    outlet->waiting -= run->left;
    count_decided(outlet, batch, run->left);
}

/* Whether the run must not be sent any more, and then why. */
static bool is_stopped(const run_t *run, usec_t steady_now, reason_t *reason)
{
    const piece_t *piece = run->piece;

    *reason = piece->control == CONTROL_CANCELLED ? REASON_CANCELLED
              : clock_now() >= run->expires_at    ? REASON_EXPIRED
                                                  : REASON_QUEUED;
    return *reason != REASON_QUEUED || piece->control != CONTROL_GO || piece->closed ||
           steady_now >= piece->batch->lease_until;
}

void outlet_add(outlet_t *outlet, run_t *run)
{
    const size_t room = (size_t)push_settings.slice_size * (run->left <= SMALL_RUN ? 2 : 1);

    run->arrived_at = clock_steady();
    if (run->piece->job->estimated <= SMALL_RUN && run->piece->slice.reason == REASON_QUEUED) {
        guard_offer_probe(outlet->provider, outlet->lane == LANE_URGENT);
    }
    if (guard_allowance(outlet->provider) == 0) {
        give_up(outlet, run, REASON_PROVIDER_HALTED);
    } else if (outlet->slow && outlet->queued >= room) {
        give_up(outlet, run, REASON_PROVIDER_BUSY);
    } else {
        push_back(outlet, run);
    }
}

static size_t find_room(const outlet_t *outlet)
{
    const size_t allowance = guard_allowance(outlet->provider);
    const size_t pending = link_pending(outlet->link);

    return allowance > pending ? MIN(MIN(link_room(outlet->link), allowance - pending), TURN) : 0;
}

static void take_turn(outlet_t *outlet, size_t count, usec_t now)
{
    run_t *run = pop_front(outlet);

    link_send(outlet->link, run->message, run->recipients, count);
    run->recipients += count;
    run->left -= count;
    outlet->waiting -= count;
    if (run->left > 0) {
        push_back(outlet, run);
    } else if (outlet->first == nullptr && now - run->arrived_at < SLOW_AFTER) {
        outlet->slow = false;
    }
}

void outlet_pump(outlet_t *outlet)
{
    for (size_t room = 0; outlet->first != nullptr && (room = find_room(outlet)) > 0;) {
        const usec_t now = clock_steady();
        reason_t reason = REASON_QUEUED;

        if (is_stopped(outlet->first, now, &reason)) {
            give_up(outlet, pop_front(outlet), reason);
            continue;
        }

        const size_t count =
            quota_take(outlet->provider, outlet->lane, MIN(room, outlet->first->left), now);

        if (count == 0) {
            return;
        }
        take_turn(outlet, count, now);
    }
}

void outlet_sweep(outlet_t *outlet)
{
    const bool halted = guard_allowance(outlet->provider) == 0;
    const usec_t now = clock_steady();
    run_t *rest = outlet->first;

    outlet->first = nullptr;
    outlet->queued = 0;
    while (rest != nullptr) {
        run_t *run = rest;
        reason_t reason = REASON_QUEUED;

        rest = run->next;
        if (now - run->arrived_at >= SLOW_AFTER || link_resting_until(outlet->link) != 0) {
            outlet->slow = true;
        }
        if (is_stopped(run, now, &reason)) {
            give_up(outlet, run, reason);
        } else if (halted || now - run->arrived_at >= LONGEST_WAIT) {
            give_up(outlet, run, halted ? REASON_PROVIDER_HALTED : REASON_PROVIDER_BUSY);
        } else {
            push_back(outlet, run);
        }
    }
}

void outlet_clear(outlet_t *outlet)
{
    while (outlet->first != nullptr) {
        give_up(outlet, pop_front(outlet), REASON_QUEUED);
    }
}
