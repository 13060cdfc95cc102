/* One HTTP/2 connection of a link, from resolving its host to its last stream. */
#pragma once

#include "push/provider/link.h"

typedef enum {
    CONNECTION_OPENING, /* until the vendor's first SETTINGS */
    CONNECTION_READY,
    CONNECTION_RETIRED, /* it takes no more streams, and ends with its last */
    CONNECTION_ENDED,
} connection_state_t;

typedef struct connection {
    LIST_ENTRY(connection) peers;
    link_t *link;
    connection_state_t state;
    bool answered;     /* a reply has come on it */
    verdict_t failure; /* why it ended before it was of use; else its kind is VERDICT_ACCEPTED */
    char failure_text[VERDICT_MAX_REASON + 1];

    /* A connection has one credential for life: Apple refuses a change within 20 minutes. */
    uint64_t generation;
    buf_t credential;

    h2_t wire;
    struct event *handshake_deadline;
    usec_t heard_at;

    parcel_list_t streams; /* oldest first */
    size_t stream_count;
    size_t stream_limit;
} connection_t;

/* Its link is woken whenever its state or room changes. */
connection_t *connection_open(link_t *link);

/* Only once it has ended, or its link's client is closed. */
void connection_free(connection_t *connection);

/* Starts streams for waiting parcels, up to the vendor's limit. */
void connection_fill(connection_t *connection, stream_request_t *request);

void connection_retire(connection_t *connection);

/* Gives up on streams past the timeout, and retires the connection if there were any. */
bool connection_expire(connection_t *connection);
