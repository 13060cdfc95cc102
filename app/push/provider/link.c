#include "push/provider/link.h"

#include <stdlib.h>

#include "base/text.h"

constexpr usec_t FIRST_REST = 100 * MILLISECOND;
constexpr usec_t LONGEST_REST = 2 * SECOND;
constexpr usec_t LONGEST_TICK = 250 * MILLISECOND;

constexpr int MAX_RESENDS = 16;

static void schedule(struct event *timer, usec_t delay)
{
    if (!evtimer_pending(timer, nullptr)) {
        evtimer_add(timer, (&(struct timeval){delay / SECOND, delay % SECOND}));
    }
}

void link_wake(link_t *link)
{
    if (!link->room_changed) {
        link->room_changed = true;
        schedule(link->round, 0);
    }
}

client_request_t link_request(const link_t *link)
{
    const provider_t *provider = link->provider;

    return (client_request_t){.url = link->account->url,
                              .timeout = provider->timeout,
                              .ca_file = provider->ca_file,
                              .proxy = provider->proxy};
}

verdict_t link_failure(const client_reply_t *reply)
{
    return (verdict_t){.kind = reply->untrusted ? VERDICT_CONFIG : VERDICT_RETRY,
                       .reason = str_from(reply->error),
                       .advice = reply->untrusted ? "check url and ca_file" : nullptr,
                       .unsent = reply->unsent};
}

/* Parcels are kept for reuse, so a steady flow allocates nothing. */
static parcel_t *parcel_new(link_t *link, const rendered_t *message, const recipient_t *recipients,
                            size_t count)
{
    parcel_t *parcel = TAILQ_FIRST(&link->spare);

    if (parcel != nullptr) {
        TAILQ_REMOVE(&link->spare, parcel, peers);
    } else {
        parcel = heap_zeroed(1, sizeof(*parcel));
    }
    parcel->link = link;
    parcel->message = message;
    parcel->count = count;
    parcel->recipients = count == 1 ? &parcel->only : heap_zeroed(count, sizeof(*recipients));
    parcel->resends = 0;
    parcel->notes.len = 0;
    memcpy(parcel->recipients, recipients, count * sizeof(*recipients));
    link->pending += count;
    return parcel;
}

static void recycle(link_t *link, parcel_t *parcel)
{
    if (parcel->recipients != &parcel->only) {
        free(parcel->recipients);
        parcel->recipients = &parcel->only;
    }
    TAILQ_INSERT_HEAD(&link->spare, parcel, peers);
}

void link_discard(link_t *link, parcel_t *parcel)
{
    link->pending -= parcel->count;
    recycle(link, parcel);
}

/* `stride` is 1 for a verdict a recipient, and 0 for one that they share. */
static void hand_out(link_t *link, parcel_t *parcel, const verdict_t *verdicts, size_t stride)
{
    for (size_t i = 0; i < parcel->count; i++) {
        link->pending--;
        link->handler.on_verdict(link->handler.owner, &parcel->recipients[i],
                                 &verdicts[i * stride]);
    }
    recycle(link, parcel);
    link_wake(link);
}

void link_settle(link_t *link, parcel_t *parcel, const verdict_t *verdict)
{
    verdict_t bounded = *verdict;

    bounded.reason = text_truncate(verdict->reason, VERDICT_MAX_REASON);
    hand_out(link, parcel, &bounded, 0);
}

static void settle_unsent(link_t *link, parcel_t *parcel, str_t why)
{
    link_settle(link, parcel, &(verdict_t){.kind = VERDICT_RETRY, .reason = why, .unsent = true});
}

static void put_first(link_t *link, parcel_t *parcel)
{
    parcel->since = clock_steady();
    TAILQ_INSERT_HEAD(&link->waiting, parcel, peers);
    link->waiting_count++;
    link_wake(link);
}

static void stop_waiting(link_t *link, parcel_t *parcel)
{
    TAILQ_REMOVE(&link->waiting, parcel, peers);
    link->waiting_count--;
}

void link_resend(link_t *link, parcel_t *parcel, str_t why)
{
    if (++parcel->resends > MAX_RESENDS) {
        link_settle(link, parcel, &(verdict_t){.kind = VERDICT_RETRY, .reason = why});
    } else {
        put_first(link, parcel);
    }
}

static void split(link_t *link, parcel_t *parcel)
{
    const size_t half = parcel->count / 2;

    put_first(link,
              parcel_new(link, parcel->message, parcel->recipients + half, parcel->count - half));
    put_first(link, parcel_new(link, parcel->message, parcel->recipients, half));
    link_discard(link, parcel);
}

void link_conclude(link_t *link, parcel_t *parcel, step_t step, const verdict_t *verdicts)
{
    link->rest = 0;
    if (step == STEP_AGAIN ||
        (step == STEP_RENEW && credential_refuse(link->account, parcel->generation))) {
        link_resend(link, parcel, verdicts[0].reason);
        return;
    }
    if (step == STEP_SPLIT && parcel->count > 1) {
        split(link, parcel);
        return;
    }

    const bool credential_works = verdicts[0].kind != VERDICT_CONFIG &&
                                  verdicts[0].kind != VERDICT_RETRY &&
                                  parcel->generation == link->credential.generation;

    if (credential_works && !link->credential.proven) {
        link->credential.proven = true;
        credential_prove(link->account, parcel->generation);
    }
    hand_out(link, parcel, verdicts, 1);
}

void link_rest(link_t *link, verdict_t verdict)
{
    parcel_list_t failed = TAILQ_HEAD_INITIALIZER(failed);

    if (link->resting_until == 0) {
        link->rest = MIN(MAX(link->rest * 2, FIRST_REST), LONGEST_REST);
        link->resting_until = clock_steady() + link->rest;
        schedule(link->rest_over, link->rest);
    }

    verdict.unsent = true;
    TAILQ_CONCAT(&failed, &link->waiting, peers);
    link->waiting_count = 0;
    for (parcel_t *parcel; (parcel = TAILQ_FIRST(&failed)) != nullptr;) {
        TAILQ_REMOVE(&failed, parcel, peers);
        link_settle(link, parcel, &verdict);
    }
}

static void on_rest_over(evutil_socket_t, short, void *data)
{
    link_t *link = data;

    link->resting_until = 0;
    link_wake(link);
}

static void on_grant(void *data, const client_reply_t *reply)
{
    link_t *link = data;
    grant_t grant = {.text = {.arena = &link->task.arena}};
    verdict_t verdict = link_failure(reply);

    link->signing_in = false;
    if (reply->status != 0) {
        verdict = link->vendor->read_grant(&link->task, reply, &grant);
    }
    if (verdict.kind == VERDICT_ACCEPTED && !credential_store(link->account, &grant)) {
        verdict = (verdict_t){.kind = VERDICT_RETRY, .reason = STR("a malformed access token")};
    }
    if (verdict.kind != VERDICT_ACCEPTED) {
        verdict.reason = str_printf(&link->task.arena, "sign-in: %.*s", STR_ARG(verdict.reason));
        link_rest(link, verdict);
    }
    task_reset(&link->task);
    link_wake(link);
}

static void sign_in(link_t *link)
{
    client_request_t request = link_request(link);

    link->signing_in = true;
    link->vendor->ask_grant(&link->task, link->account, &request);
    client_start(link->client, &request, on_grant, link);
    task_reset(&link->task);
}

/* Settles a waiting parcel that must not leave, and says whether it did. */
static bool turn_back(link_t *link, parcel_t *parcel)
{
    const rendered_t *message = parcel->message;

    if (message->refusal.len == 0 && message->expires_at > link->wall) {
        return false;
    }

    stop_waiting(link, parcel);
    if (message->refusal.len > 0) {
        link_settle(link, parcel,
                    &(verdict_t){.kind = VERDICT_PAYLOAD, .reason = message->refusal});
    } else {
        settle_unsent(link, parcel, STR("expired before it could leave"));
    }
    return true;
}

parcel_t *link_next(link_t *link)
{
    parcel_t *parcel = nullptr;

    while ((parcel = TAILQ_FIRST(&link->waiting)) != nullptr && turn_back(link, parcel)) {
    }
    if (parcel != nullptr) {
        stop_waiting(link, parcel);
        parcel->since = link->now;
        parcel->generation = link->credential.generation;
    }
    return parcel;
}

static void on_round(evutil_socket_t, short, void *data)
{
    link_t *link = data;

    link->now = clock_steady();
    if (link->transport->tidy != nullptr) {
        link->transport->tidy(link);
    }
    if (link->room_changed) {
        link->room_changed = false;
        link->handler.on_room(link->handler.owner);
    }
    if (link->waiting_count == 0 || link->resting_until != 0 || link->signing_in) {
        return;
    }

    link->now = clock_steady();
    link->wall = clock_now();
    if (credential_update(link->account, &link->credential)) {
        link->transport->send(link);
    } else {
        sign_in(link);
    }
}

static usec_t tick_length(const link_t *link)
{
    return MIN(link->provider->timeout / 4, LONGEST_TICK);
}

static void on_tick(evutil_socket_t, short, void *data)
{
    link_t *link = data;

    /* A connection or a sign-in fails first, and gives the better reason. */
    const usec_t patience = link->provider->timeout + 2 * tick_length(link);

    link->now = clock_steady();
    if (link->transport->tick != nullptr) {
        link->transport->tick(link);
    }
    for (parcel_t *each = TAILQ_FIRST(&link->waiting), *next; each != nullptr; each = next) {
        next = TAILQ_NEXT(each, peers);
        if (link->now - each->since > patience) {
            stop_waiting(link, each);
            settle_unsent(link, each, STR("the vendor had no room in time"));
        }
    }
    if (link->pending > 0) {
        schedule(link->tick, tick_length(link));
    }
}

link_t *link_open(struct event_base *base, const provider_t *provider,
                  const link_handler_t *handler)
{
    link_t *link = heap_zeroed(1, sizeof(*link));

    link->base = base;
    link->provider = provider;
    link->account = account_of(provider);
    link->vendor = vendor_of(provider);
    link->handler = *handler;
    link->client = client_open(base);
    link->round = evtimer_new(base, on_round, link);
    link->tick = evtimer_new(base, on_tick, link);
    link->rest_over = evtimer_new(base, on_rest_over, link);
    TAILQ_INIT(&link->waiting);
    TAILQ_INIT(&link->spare);

    link->transport = link->vendor->address != nullptr ? &stream_transport : &batch_transport;
    link->transport->open(link);
    return link;
}

void link_close(link_t *link)
{
    client_close(link->client);
    link->transport->close(link);
    for (parcel_t *parcel; (parcel = TAILQ_FIRST(&link->waiting)) != nullptr;) {
        stop_waiting(link, parcel);
        link_discard(link, parcel);
    }
    for (parcel_t *each = TAILQ_FIRST(&link->spare), *next; each != nullptr; each = next) {
        next = TAILQ_NEXT(each, peers);
        buf_free(&each->notes);
        free(each);
    }
    event_free(link->round);
    event_free(link->tick);
    event_free(link->rest_over);
    buf_free(&link->credential.text);
    task_free(&link->task);
    free(link);
}

size_t link_room(const link_t *link)
{
    const size_t window = (size_t)link->provider->window;

    if (link->resting_until != 0 || link->pending >= window) {
        return 0;
    }

    const size_t room = link->transport->room(link);

    return MIN(room, window - link->pending);
}

size_t link_pending(const link_t *link)
{
    return link->pending;
}

usec_t link_resting_until(const link_t *link)
{
    return link->resting_until;
}

void link_send(link_t *link, const rendered_t *message, const recipient_t *recipients, size_t count)
{
    const size_t batch_size = MAX(link->vendor->batch_size, 1);
    const usec_t now = clock_steady();

    for (size_t start = 0; start < count; start += batch_size) {
        parcel_t *parcel =
            parcel_new(link, message, recipients + start, MIN(batch_size, count - start));

        parcel->since = now;
        TAILQ_INSERT_TAIL(&link->waiting, parcel, peers);
        link->waiting_count++;
    }
    schedule(link->round, 0);
    schedule(link->tick, tick_length(link));
}
