/* A request for each batch of recipients, through libcurl, on up to `connections` at once. */
#include <stdlib.h>

#include "push/provider/link.h"

typedef struct {
    parcel_list_t flying;
    size_t flying_count;
    void *vendor_memory;
} batches_t;

static void open_batches(link_t *link)
{
    batches_t *batches = heap_zeroed(1, sizeof(*batches));

    TAILQ_INIT(&batches->flying);
    batches->vendor_memory = heap_zeroed(1, MAX(link->vendor->memory_size, 1));
    link->state = batches;
}

static void close_batches(link_t *link)
{
    batches_t *batches = link->state;

    for (parcel_t *parcel; (parcel = TAILQ_FIRST(&batches->flying)) != nullptr;) {
        TAILQ_REMOVE(&batches->flying, parcel, peers);
        link_discard(link, parcel);
    }
    free(batches->vendor_memory);
    free(batches);
}

static size_t room(const link_t *link)
{
    const batches_t *batches = link->state;
    const size_t limit = (size_t)link->provider->connections;
    const size_t used = batches->flying_count + link->waiting_count;

    return used < limit ? (limit - used) * link->vendor->batch_size : 0;
}

static exchange_t exchange_for(link_t *link, parcel_t *parcel)
{
    const batches_t *batches = link->state;

    return (exchange_t){.task = &link->task,
                        .account = link->account,
                        .credential = buf_text(&link->credential.text),
                        .message = parcel->message,
                        .recipients = parcel->recipients,
                        .count = parcel->count,
                        .memory = batches->vendor_memory,
                        .ticket = &parcel->notes};
}

static void read_reply(link_t *link, parcel_t *parcel, const client_reply_t *reply)
{
    const usec_t asked_wait = client_retry_after(client_header(reply, "Retry-After"));
    exchange_t exchange = exchange_for(link, parcel);

    exchange.verdicts = ARENA_NEW(&link->task.arena, verdict_t, parcel->count);

    const step_t step = link->vendor->read_reply(&exchange, reply);

    for (size_t i = 0; i < parcel->count; i++) {
        verdict_t *verdict = &exchange.verdicts[i];

        verdict->status = reply->status;
        if (verdict->kind == VERDICT_RETRY) {
            verdict->retry_after = MAX(verdict->retry_after, asked_wait);
        }
    }
    link_conclude(link, parcel, step, exchange.verdicts);
    task_reset(&link->task);
}

static void on_reply(void *data, const client_reply_t *reply)
{
    parcel_t *parcel = data;
    link_t *link = parcel->link;
    batches_t *batches = link->state;
    const verdict_t failure = link_failure(reply);

    TAILQ_REMOVE(&batches->flying, parcel, peers);
    batches->flying_count--;
    if (reply->status != 0) {
        read_reply(link, parcel, reply);
        return;
    }
    if (reply->unsent) {
        link_rest(link, failure);
    }
    link_settle(link, parcel, &failure);
}

static void send_batches(link_t *link)
{
    batches_t *batches = link->state;
    parcel_t *parcel = nullptr;

    while (batches->flying_count < (size_t)link->provider->connections &&
           (parcel = link_next(link)) != nullptr) {
        const exchange_t exchange = exchange_for(link, parcel);
        client_request_t request = link_request(link);

        TAILQ_INSERT_TAIL(&batches->flying, parcel, peers);
        batches->flying_count++;
        link->vendor->ask(&exchange, &request);
        client_start(link->client, &request, on_reply, parcel);
        task_reset(&link->task);
    }
}

const transport_t batch_transport = {
    .open = open_batches,
    .close = close_batches,
    .room = room,
    .send = send_batches,
};
