/* The inside of a link: what its two transports have in common. */
#pragma once

#include <sys/queue.h>

#include "push/provider/vendor.h"

/* The recipients of one request. It is waiting in the link, or else a transport holds it. */
typedef struct parcel {
    TAILQ_ENTRY(parcel) peers;
    link_t *link;
    const rendered_t *message;
    recipient_t *recipients;
    size_t count;
    recipient_t only; /* what `recipients` points to when there is one */

    usec_t since;        /* when it began to wait, or left; on the steady clock */
    uint64_t generation; /* of the credential that it left with */
    uint8_t resends;

    /* On HTTP/2. */
    bool timed_out;
    uint16_t status;
    int32_t stream;
    usec_t retry_after;
    str_t unsent_body[STREAM_BODY_PARTS];

    buf_t notes; /* on HTTP/2 a failure's body, else the vendor's ticket */
} parcel_t;

typedef TAILQ_HEAD(parcel_list, parcel) parcel_list_t;

typedef struct {
    void (*open)(link_t *link);
    void (*close)(link_t *link); /* calls link_discard() on what it holds */

    /* Recipients that it could take now, less those that are waiting. */
    size_t (*room)(const link_t *link);

    /* Sends what link_next() gives, as far as it has room. The credential is fresh. */
    void (*send)(link_t *link);

    /* Called at the start of each round, and a few times in each `timeout`. Or null. */
    void (*tidy)(link_t *link);
    void (*tick)(link_t *link);
} transport_t;

extern const transport_t stream_transport;
extern const transport_t batch_transport;

struct link {
    struct event_base *base;
    const provider_t *provider;
    const account_t *account;
    const vendor_t *vendor;
    link_handler_t handler;
    task_t task; /* scratch for one reply or request */
    client_t *client;

    const transport_t *transport;
    void *state; /* the transport's */

    parcel_list_t waiting;
    size_t waiting_count; /* of parcels */
    parcel_list_t spare;
    size_t pending; /* recipients */

    credential_t credential;
    bool signing_in;

    usec_t now; /* the steady and the wall clock, read once a round */
    usec_t wall;
    usec_t rest; /* the length of the last one; 0 after an answer */
    usec_t resting_until;

    bool room_changed;
    struct event *round;
    struct event *tick;
    struct event *rest_over;
};

/* The next parcel that may leave, or null. */
parcel_t *link_next(link_t *link);

/* Asks for a round, in which the owner hears of room and waiting parcels leave. */
void link_wake(link_t *link);

/* Each of these ends the transport's hold on the parcel. */
void link_settle(link_t *link, parcel_t *parcel, const verdict_t *verdict);
void link_resend(link_t *link, parcel_t *parcel, str_t why);
void link_discard(link_t *link, parcel_t *parcel);

/* Acts on a reply, with a verdict for each recipient. */
void link_conclude(link_t *link, parcel_t *parcel, step_t step, const verdict_t *verdicts);

/* Rests after a failure to connect or sign in. What is waiting gets the verdict, as unsent. */
void link_rest(link_t *link, verdict_t verdict);

/* The verdict for a request that got no reply. */
verdict_t link_failure(const client_reply_t *reply);

/* A request with the provider's roots, proxy and timeout. */
client_request_t link_request(const link_t *link);
