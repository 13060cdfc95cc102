/* HTTP/2, with the vendors' habits: a stream limit that changes, and GOAWAY. */
#include <event2/buffer.h>
#include <event2/bufferevent_ssl.h>
#include <openssl/ssl.h>
#include <stdlib.h>

#include "http/h2.h"
#include "sink/faults.h"
#include "sink/record.h"
#include "sink/serve.h"

constexpr int WINDOW_SIZE = 1 << 24;
constexpr int GOAWAY_PATIENCE_US = 50000; /* for the streams that should stand above its last id */
constexpr int LINGER_SECONDS = 5;

typedef struct stream {
    sink_call_t call; /* first, so that one converts to the other */
    LIST_ENTRY(stream) peers;
    struct visitor *visitor;
    int32_t id;
    nghttp2_rcbuf *held[SINK_HEADER_COUNT]; /* what the call's headers point into */
    buf_t body;
    str_t unsent;
} stream_t;

typedef struct visitor {
    LIST_ENTRY(visitor) peers;
    h2_t wire;
    peer_t peer;
    LIST_HEAD(, stream) streams;
    struct event *flush;
    int64_t limit; /* as last announced */
    bool hanging_up;
    bool finished; /* it only waits for the client to close */

    int64_t served;
    int32_t last_stream; /* once a GOAWAY is planned; later ones are ignored */
    int64_t ignored;
    struct event *goaway;
} visitor_t;

static LIST_HEAD(, visitor) visitors;
static LIST_HEAD(, stream) spare_streams;

static void drop_stream(stream_t *stream)
{
    call_abandon(&stream->call);
    for (size_t i = 0; i < SINK_HEADER_COUNT; i++) {
        if (stream->held[i] != nullptr) {
            nghttp2_rcbuf_decref(stream->held[i]);
            stream->held[i] = nullptr;
            stream->call.headers[i] = (str_t){};
        }
    }
    LIST_REMOVE(stream, peers);
    LIST_INSERT_HEAD(&spare_streams, stream, peers);
}

static void drop_visitor(visitor_t *visitor)
{
    while (!LIST_EMPTY(&visitor->streams)) {
        drop_stream(LIST_FIRST(&visitor->streams));
    }
    LIST_REMOVE(visitor, peers);
    h2_close(&visitor->wire);
    event_free(visitor->flush);
    event_free(visitor->goaway);
    buf_free(&visitor->peer.credential);
    free(visitor);
}

static void announce_limit(visitor_t *visitor)
{
    const int64_t limit = visitor->peer.authenticated ? behaviours[visitor->peer.vendor].streams
                                                      : conditions.first_streams;

    if (limit != visitor->limit) {
        const nghttp2_settings_entry setting = {NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS,
                                                (uint32_t)limit};

        visitor->limit = limit;
        nghttp2_submit_settings(visitor->wire.session, 0, &setting, 1);
        event_active(visitor->flush, 0, 0);
    }
}

void serve_h2_announce_limits(void)
{
    visitor_t *visitor = nullptr;

    LIST_FOREACH(visitor, &visitors, peers)
    {
        announce_limit(visitor);
    }
}

/* Closing with unread input would reset the connection, and could destroy the last replies. */
static void on_flush(evutil_socket_t, short, void *data)
{
    visitor_t *visitor = data;

    if (!visitor->finished && !h2_send(&visitor->wire)) {
        visitor->finished = true;
        bufferevent_set_timeouts(visitor->wire.socket, &(struct timeval){.tv_sec = LINGER_SECONDS},
                                 nullptr);
    }
}

static void on_goaway_due(evutil_socket_t, short, void *data)
{
    static const char reason[] = "{\"reason\":\"Shutdown\"}";
    visitor_t *visitor = data;

    tally.goaways++;
    nghttp2_submit_goaway(visitor->wire.session, 0, visitor->last_stream, NGHTTP2_NO_ERROR,
                          (const uint8_t *)reason, sizeof(reason) - 1);
    event_active(visitor->flush, 0, 0);
}

static ssize_t read_reply(nghttp2_session *, int32_t, uint8_t *out, size_t room, uint32_t *flags,
                          nghttp2_data_source *source, void *)
{
    return h2_read_parts(&((stream_t *)source->ptr)->unsent, 1, out, room, flags);
}

static void finish(sink_call_t *call)
{
    stream_t *stream = (stream_t *)call;
    visitor_t *visitor = stream->visitor;
    const nghttp2_data_provider body = {.source.ptr = stream, .read_callback = read_reply};
    const char status[] = {(char)('0' + call->status / 100), (char)('0' + call->status / 10 % 10),
                           (char)('0' + call->status % 10)};
    nghttp2_nv headers[3] = {h2_unique_header(STR(":status"), STR_OF(status))};
    size_t count = 1;

    headers[0].flags &= ~NGHTTP2_NV_FLAG_NO_INDEX;
    if (call->reply_header_name != nullptr) {
        headers[count++] =
            h2_unique_header(str_from(call->reply_header_name), str_from(call->reply_header));
    }
    if (call->reply.len > 0) {
        headers[count++] = h2_header(STR("content-type"), STR("application/json"));
    }
    stream->unsent = buf_str(&call->reply);
    nghttp2_submit_response(visitor->wire.session, stream->id, headers, count,
                            call->reply.len > 0 ? &body : nullptr);
    event_active(visitor->flush, 0, 0);
}

static int on_begin_headers(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    visitor_t *visitor = data;
    stream_t *stream = LIST_FIRST(&spare_streams);

    if (frame->headers.cat != NGHTTP2_HCAT_REQUEST) {
        return 0;
    }
    if (stream != nullptr) {
        LIST_REMOVE(stream, peers);
    } else {
        stream = heap_zeroed(1, sizeof(*stream));
    }
    stream->visitor = visitor;
    stream->id = frame->hd.stream_id;
    stream->body.len = 0;
    stream->call.peer = &visitor->peer;
    stream->call.repeats_header = false;
    stream->call.finish = finish;
    LIST_INSERT_HEAD(&visitor->streams, stream, peers);
    return nghttp2_session_set_stream_user_data(session, stream->id, stream);
}

static str_t text_of(nghttp2_rcbuf *shared)
{
    const nghttp2_vec bytes = nghttp2_rcbuf_get_buf(shared);

    return (str_t){(const char *)bytes.base, bytes.len};
}

/* A header block is never interrupted, so it belongs to the stream that began last. */
static int on_header(nghttp2_session *, const nghttp2_frame *frame, nghttp2_rcbuf *name,
                     nghttp2_rcbuf *value, uint8_t, void *data)
{
    stream_t *stream = LIST_FIRST(&((visitor_t *)data)->streams);
    const str_t key = text_of(name);

    for (size_t i = 0; i < SINK_HEADER_COUNT && frame->headers.cat == NGHTTP2_HCAT_REQUEST; i++) {
        if (!str_equal(key, sink_header_names[i])) {
            continue;
        }
        if (stream->held[i] != nullptr) {
            stream->call.repeats_header = true;
        } else {
            nghttp2_rcbuf_incref(value);
            stream->held[i] = value;
            stream->call.headers[i] = text_of(value);
        }
        break;
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t, int32_t id, const uint8_t *bytes, size_t size,
                   void *)
{
    stream_t *stream = nghttp2_session_get_stream_user_data(session, id);

    if (stream != nullptr && stream->body.len + size > SINK_MAX_BODY) {
        return NGHTTP2_ERR_CALLBACK_FAILURE;
    }
    if (stream != nullptr) {
        buf_add(&stream->body, (str_t){(const char *)bytes, size});
    }
    return 0;
}

static void serve(visitor_t *visitor, stream_t *stream)
{
    stream->call.body = buf_str(&stream->body);
    visitor->hanging_up |= !call_handle(&stream->call);
    announce_limit(visitor);

    const behaviour_t *behaviour = &behaviours[visitor->peer.vendor];

    if (++visitor->served >= behaviour->goaway_every && behaviour->goaway_every > 0 &&
        visitor->last_stream == 0) {
        visitor->last_stream = stream->id;
        evtimer_add(visitor->goaway,
                    (&(struct timeval){0, behaviour->goaway_above > 0 ? GOAWAY_PATIENCE_US : 0}));
    }
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    visitor_t *visitor = data;
    const bool ends_request =
        (frame->hd.type == NGHTTP2_DATA || frame->hd.type == NGHTTP2_HEADERS) &&
        (frame->hd.flags & NGHTTP2_FLAG_END_STREAM);
    stream_t *stream =
        ends_request ? nghttp2_session_get_stream_user_data(session, frame->hd.stream_id) : nullptr;

    if (stream == nullptr) {
        return 0;
    }
    if (visitor->last_stream == 0 || stream->id <= visitor->last_stream) {
        serve(visitor, stream);
    } else if (++visitor->ignored == behaviours[visitor->peer.vendor].goaway_above &&
               evtimer_pending(visitor->goaway, nullptr)) {
        evtimer_add(visitor->goaway, &(struct timeval){});
    }
    return 0;
}

static int on_stream_close(nghttp2_session *session, int32_t id, uint32_t, void *)
{
    stream_t *stream = nghttp2_session_get_stream_user_data(session, id);

    if (stream != nullptr) {
        drop_stream(stream);
    }
    return 0;
}

static void on_readable(struct bufferevent *socket, void *data)
{
    visitor_t *visitor = data;

    if (visitor->finished) {
        evbuffer_drain(bufferevent_get_input(socket), SIZE_MAX);
    } else if (h2_receive(&visitor->wire) && !visitor->hanging_up) {
        event_active(visitor->flush, 0, 0);
    } else {
        drop_visitor(visitor);
    }
}

static void on_socket_event(struct bufferevent *, short, void *visitor)
{
    drop_visitor(visitor);
}

void serve_h2(struct bufferevent *socket)
{
    visitor_t *visitor = heap_zeroed(1, sizeof(*visitor));
    nghttp2_session_callbacks *callbacks = h2_callbacks();

    nghttp2_session_callbacks_set_on_begin_headers_callback(callbacks, on_begin_headers);
    nghttp2_session_callbacks_set_on_header_callback2(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    h2_start(&visitor->wire, H2_SERVER, callbacks, visitor);

    visitor->wire.socket = socket;
    visitor->peer.has_certificate =
        SSL_get0_peer_certificate(bufferevent_openssl_get_ssl(socket)) != nullptr;
    visitor->flush = event_new(bufferevent_get_base(socket), -1, 0, on_flush, visitor);
    visitor->goaway = evtimer_new(bufferevent_get_base(socket), on_goaway_due, visitor);
    visitor->limit = -1;
    LIST_INSERT_HEAD(&visitors, visitor, peers);
    tally.connections++;

    announce_limit(visitor);
    nghttp2_session_set_local_window_size(visitor->wire.session, 0, 0, WINDOW_SIZE);
    bufferevent_setcb(socket, on_readable, nullptr, on_socket_event, visitor);
}
