/* A stream for each recipient, on HTTP/2 connections that are opened as load needs them. */
#include <stdlib.h>

#include "push/provider/connection.h"

/* After a further connection failed while others work. */
constexpr usec_t GROWTH_PAUSE = 2 * SECOND;

constexpr int BACKLOG =
    32; /* parcels that may wait beyond the streams; they are the sign to grow */

typedef struct {
    LIST_HEAD(, connection) connections;
    usec_t grow_after;
    stream_request_t request;
} pool_t;

typedef struct {
    size_t proven; /* ready, and answered before */
    size_t young;  /* opening, or waiting for a first answer */
    size_t ended;  /* and not yet buried */
    size_t free_streams;
} census_t;

static census_t take_census(const pool_t *pool)
{
    const connection_t *each = nullptr;
    census_t census = {};

    LIST_FOREACH(each, &pool->connections, peers)
    {
        const bool ready = each->state == CONNECTION_READY;

        census.proven += ready && each->answered;
        census.young += each->state == CONNECTION_OPENING || (ready && !each->answered);
        census.ended += each->state == CONNECTION_ENDED;
        if (ready && each->stream_count < each->stream_limit) {
            census.free_streams += each->stream_limit - each->stream_count;
        }
    }
    return census;
}

static void open_pool(link_t *link)
{
    link->state = heap_zeroed(1, sizeof(pool_t));
}

static void close_pool(link_t *link)
{
    pool_t *pool = link->state;

    for (connection_t *each = LIST_FIRST(&pool->connections), *next; each != nullptr; each = next) {
        next = LIST_NEXT(each, peers);
        connection_free(each);
    }
    buf_free(&pool->request.scratch);
    free(pool);
}

static size_t room(const link_t *link)
{
    const size_t places = take_census(link->state).free_streams + BACKLOG;

    return places > link->waiting_count ? places - link->waiting_count : 0;
}

/* A connection that was never of use makes the link rest, unless others work. */
static void bury_ended(link_t *link)
{
    pool_t *pool = link->state;

    for (connection_t *each = LIST_FIRST(&pool->connections), *next; each != nullptr; each = next) {
        next = LIST_NEXT(each, peers);
        if (each->state != CONNECTION_ENDED) {
            continue;
        }
        LIST_REMOVE(each, peers);
        if (each->failure.kind != VERDICT_ACCEPTED && take_census(pool).proven == 0) {
            link_rest(link, each->failure);
        } else if (each->failure.kind != VERDICT_ACCEPTED) {
            pool->grow_after = link->now + GROWTH_PAUSE;
        }
        connection_free(each);
    }
}

/* The number of connections doubles with each round trip for as long as parcels wait. */
static void grow(link_t *link)
{
    pool_t *pool = link->state;
    census_t census = take_census(pool);

    if (census.ended > 0 || (census.proven > 0 && link->now < pool->grow_after)) {
        return;
    }
    for (; census.young < MAX(census.proven, 1) && census.young < link->waiting_count &&
           census.proven + census.young < (size_t)link->provider->connections;
         census.young++) {
        connection_t *connection = connection_open(link);

        LIST_INSERT_HEAD(&pool->connections, connection, peers);
    }
}

static void send_streams(link_t *link)
{
    pool_t *pool = link->state;
    connection_t *each = nullptr;

    LIST_FOREACH(each, &pool->connections, peers)
    {
        if (each->generation != link->credential.generation) {
            connection_retire(each);
        }
        connection_fill(each, &pool->request);
    }
    grow(link);
}

static void tick(link_t *link)
{
    pool_t *pool = link->state;
    connection_t *each = nullptr;
    bool expired = false;

    LIST_FOREACH(each, &pool->connections, peers)
    {
        expired |= connection_expire(each);
    }

    /* What silenced one connection has probably silenced the idle ones too. */
    LIST_FOREACH(each, &pool->connections, peers)
    {
        if (expired && link->now - each->heard_at >= link->provider->timeout) {
            connection_retire(each);
        }
    }
}

const transport_t stream_transport = {
    .open = open_pool,
    .close = close_pool,
    .room = room,
    .send = send_streams,
    .tidy = bury_ended,
    .tick = tick,
};
