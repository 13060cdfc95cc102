#include "push/provider/connection.h"

#include <event2/bufferevent_ssl.h>
#include <stdio.h>
#include <stdlib.h>

#include "http/tls.h"

constexpr int MAX_STREAMS = 2000; /* whatever the vendor allows */
constexpr int MAX_FAILURE_BODY = 16 * 1024;
constexpr int OWN_HEADERS = 4;

static parcel_t *parcel_of(nghttp2_session *session, int32_t stream)
{
    return nghttp2_session_get_stream_user_data(session, stream);
}

static void remove_stream(connection_t *connection, parcel_t *parcel)
{
    TAILQ_REMOVE(&connection->streams, parcel, peers);
    connection->stream_count--;
}

/* The first cause stands: a GOAWAY says more than the close that follows it. */
static void note_failure(connection_t *connection, verdict_t verdict)
{
    if (connection->answered || connection->failure.kind != VERDICT_ACCEPTED) {
        return;
    }
    snprintf(connection->failure_text, sizeof(connection->failure_text), "%.*s",
             STR_ARG(verdict.reason));
    connection->failure = verdict;
    connection->failure.reason = str_from(connection->failure_text);
}

/* Not from inside nghttp2. Nobody knows whether the vendor processed the open streams. */
static void end(connection_t *connection, const char *why)
{
    verdict_t verdict = {.kind = VERDICT_RETRY, .reason = str_from(why)};

    if (connection->state == CONNECTION_OPENING || connection->stream_count > 0) {
        note_failure(connection, verdict);
    }
    if (connection->failure.kind != VERDICT_ACCEPTED) {
        verdict = connection->failure;
    }
    connection->state = CONNECTION_ENDED;
    evtimer_del(connection->handshake_deadline);
    h2_close(&connection->wire);
    for (parcel_t *parcel; (parcel = TAILQ_FIRST(&connection->streams)) != nullptr;) {
        remove_stream(connection, parcel);
        link_settle(connection->link, parcel, &verdict);
    }
    link_wake(connection->link);
}

static void flush(connection_t *connection)
{
    if (!h2_send(&connection->wire)) {
        end(connection, "the HTTP/2 session broke");
    } else if (connection->state == CONNECTION_RETIRED && connection->stream_count == 0) {
        end(connection, "");
    }
}

void connection_retire(connection_t *connection)
{
    if (connection->state == CONNECTION_READY) {
        connection->state = CONNECTION_RETIRED;
        flush(connection);
    }
}

static int on_header(nghttp2_session *session, const nghttp2_frame *frame, const uint8_t *name,
                     size_t name_size, const uint8_t *value, size_t value_size, uint8_t, void *)
{
    const str_t key = {(const char *)name, name_size};
    const str_t text = {(const char *)value, value_size};
    const bool is_status = str_equal(key, STR(":status"));
    parcel_t *parcel = is_status || str_equal(key, STR("retry-after"))
                           ? parcel_of(session, frame->hd.stream_id)
                           : nullptr;
    uint64_t status = 0;

    if (parcel != nullptr && !is_status) {
        parcel->retry_after = client_retry_after(text);
    } else if (parcel != nullptr && str_to_u64(text, &status) && status >= 200) {
        parcel->status = (uint16_t)status;
    }
    return 0;
}

static int on_data(nghttp2_session *session, uint8_t, int32_t stream, const uint8_t *bytes,
                   size_t size, void *)
{
    parcel_t *parcel = parcel_of(session, stream);

    if (parcel != nullptr && parcel->status != 200 &&
        parcel->notes.len + size <= MAX_FAILURE_BODY) {
        buf_add(&parcel->notes, (str_t){(const char *)bytes, size});
    }
    return 0;
}

static void conclude(connection_t *connection, parcel_t *parcel)
{
    link_t *link = connection->link;
    verdict_t verdict = {.status = parcel->status, .retry_after = parcel->retry_after};

    connection->answered = true;
    if (parcel->status == 200) {
        link_conclude(link, parcel, STEP_DONE, &verdict);
        return;
    }

    const step_t step =
        link->vendor->read_failure(&link->task, parcel->message, buf_str(&parcel->notes), &verdict);

    /* Apple keeps refusing a connection that it has once found fault with. */
    if (step != STEP_DONE) {
        connection->state = CONNECTION_RETIRED;
    }
    link_conclude(link, parcel, step, &verdict);
    task_reset(&link->task);
}

static int on_stream_close(nghttp2_session *session, int32_t stream, uint32_t error, void *data)
{
    connection_t *connection = data;
    parcel_t *parcel = parcel_of(session, stream);

    if (parcel == nullptr) {
        return 0;
    }

    remove_stream(connection, parcel);
    if (parcel->status == 200 || (parcel->status != 0 && error == NGHTTP2_NO_ERROR)) {
        conclude(connection, parcel);
    } else if (error == NGHTTP2_REFUSED_STREAM && !parcel->timed_out) {
        link_resend(connection->link, parcel, STR("the vendor kept refusing the stream"));
    } else {
        const str_t why = parcel->timed_out ? STR("no reply in time") : STR("the stream was reset");

        link_settle(connection->link, parcel, &(verdict_t){.kind = VERDICT_RETRY, .reason = why});
    }
    return 0;
}

/* nghttp2 then closes the streams above the last one as refused, and they are sent again. */
static void on_goaway(connection_t *connection, const nghttp2_goaway *goaway)
{
    link_t *link = connection->link;
    const str_t words = {(const char *)goaway->opaque_data, goaway->opaque_data_len};
    verdict_t verdict = {.status = 503};

    link->vendor->read_failure(&link->task, &(rendered_t){}, words, &verdict);
    if (verdict.kind != VERDICT_CONFIG) {
        verdict = (verdict_t){.kind = VERDICT_RETRY, .reason = STR("the vendor sent GOAWAY")};
    }
    verdict.status = 0;
    if (goaway->last_stream_id == 0) {
        note_failure(connection, verdict);
    }
    connection->state = CONNECTION_RETIRED;
    task_reset(&link->task);
}

static int on_frame(nghttp2_session *session, const nghttp2_frame *frame, void *data)
{
    connection_t *connection = data;

    if (frame->hd.type == NGHTTP2_GOAWAY) {
        on_goaway(connection, &frame->goaway);
    } else if (frame->hd.type == NGHTTP2_SETTINGS) {
        const uint32_t limit =
            nghttp2_session_get_remote_settings(session, NGHTTP2_SETTINGS_MAX_CONCURRENT_STREAMS);

        connection->stream_limit = MIN(limit, MAX_STREAMS);
        if (connection->state == CONNECTION_OPENING) {
            connection->state = CONNECTION_READY;
            evtimer_del(connection->handshake_deadline);
        }
    }
    return 0;
}

static void on_readable(struct bufferevent *, void *data)
{
    connection_t *connection = data;

    connection->heard_at = clock_steady();
    if (h2_receive(&connection->wire)) {
        flush(connection);
    } else {
        end(connection, "the vendor broke the HTTP/2 protocol");
    }
    link_wake(connection->link);
}

static void start_session(connection_t *connection)
{
    static const nghttp2_settings_entry settings[] = {{NGHTTP2_SETTINGS_ENABLE_PUSH, 0}};
    nghttp2_session_callbacks *callbacks = h2_callbacks();

    nghttp2_session_callbacks_set_on_header_callback(callbacks, on_header);
    nghttp2_session_callbacks_set_on_data_chunk_recv_callback(callbacks, on_data);
    nghttp2_session_callbacks_set_on_frame_recv_callback(callbacks, on_frame);
    nghttp2_session_callbacks_set_on_stream_close_callback(callbacks, on_stream_close);
    h2_start(&connection->wire, H2_CLIENT, callbacks, connection);
    nghttp2_submit_settings(connection->wire.session, 0, settings, COUNT_OF(settings));
    flush(connection);
}

static void on_socket_event(struct bufferevent *socket, short what, void *data)
{
    connection_t *connection = data;
    bool about_certificate = false;

    if (!(what & BEV_EVENT_CONNECTED)) {
        const char *why = tls_failure(socket, &about_certificate);

        if (about_certificate) {
            note_failure(connection,
                         (verdict_t){.kind = VERDICT_CONFIG,
                                     .reason = str_from(why),
                                     .advice = "check url, ca_file and any certificate_file"});
        }
        end(connection, why);
    } else if (tls_speaks_h2(socket)) {
        start_session(connection);
    } else {
        end(connection, "the server does not speak HTTP/2");
    }
}

static void on_handshake_deadline(evutil_socket_t, short, void *data)
{
    end(data, "no handshake in time");
}

static void on_connected(void *data, const client_reply_t *reply)
{
    connection_t *connection = data;
    const link_t *link = connection->link;
    const usec_t left = MAX(0, connection->heard_at + link->provider->timeout - clock_steady());

    if (reply->socket < 0) {
        end(connection, reply->error);
        return;
    }

    struct bufferevent *socket =
        tls_connect(link->base, link->account->tls, reply->socket, link->account->host);

    connection->wire.socket = socket;
    bufferevent_setcb(socket, on_readable, nullptr, on_socket_event, connection);
    bufferevent_enable(socket, EV_READ);
    evtimer_add(connection->handshake_deadline, (&(struct timeval){left / SECOND, left % SECOND}));
}

connection_t *connection_open(link_t *link)
{
    connection_t *connection = heap_zeroed(1, sizeof(*connection));
    const client_request_t request = link_request(link);

    connection->link = link;
    connection->generation = link->credential.generation;
    connection->heard_at = link->now;
    connection->handshake_deadline = evtimer_new(link->base, on_handshake_deadline, connection);
    buf_add(&connection->credential, buf_str(&link->credential.text));
    TAILQ_INIT(&connection->streams);
    client_connect(link->client, &request, on_connected, connection);
    return connection;
}

void connection_free(connection_t *connection)
{
    h2_close(&connection->wire);
    for (parcel_t *parcel; (parcel = TAILQ_FIRST(&connection->streams)) != nullptr;) {
        remove_stream(connection, parcel);
        link_discard(connection->link, parcel);
    }
    event_free(connection->handshake_deadline);
    buf_free(&connection->credential);
    free(connection);
}

static ssize_t read_body(nghttp2_session *, int32_t, uint8_t *out, size_t room, uint32_t *flags,
                         nghttp2_data_source *source, void *)
{
    parcel_t *parcel = source->ptr;

    return h2_read_parts(parcel->unsent_body, STREAM_BODY_PARTS, out, room, flags);
}

static bool start_stream(connection_t *connection, parcel_t *parcel, stream_request_t *request)
{
    const link_t *link = connection->link;
    const nghttp2_data_provider body = {.source.ptr = parcel, .read_callback = read_body};
    nghttp2_nv headers[STREAM_MAX_HEADERS + OWN_HEADERS];
    size_t count = 0;

    link->vendor->address(link->account, parcel->message, &parcel->only, request);
    headers[count++] = h2_header(STR(":method"), STR("POST"));
    headers[count++] = h2_header(STR(":scheme"), STR("https"));
    headers[count++] = h2_header(STR(":authority"), str_from(link->account->authority));
    memcpy(headers + count, request->headers, request->header_count * sizeof(*headers));
    count += request->header_count;
    if (connection->credential.len > 0) {
        headers[count++] = h2_header(STR("authorization"), buf_str(&connection->credential));
    }

    memcpy(parcel->unsent_body, request->body, sizeof(request->body));
    parcel->timed_out = false;
    parcel->status = 0;
    parcel->retry_after = 0;
    parcel->notes.len = 0;
    parcel->stream =
        nghttp2_submit_request(connection->wire.session, nullptr, headers, count, &body, parcel);
    return parcel->stream > 0;
}

void connection_fill(connection_t *connection, stream_request_t *request)
{
    const size_t count_before = connection->stream_count;
    parcel_t *parcel = nullptr;

    while (connection->state == CONNECTION_READY &&
           connection->stream_count < connection->stream_limit &&
           (parcel = link_next(connection->link)) != nullptr) {
        if (start_stream(connection, parcel, request)) {
            TAILQ_INSERT_TAIL(&connection->streams, parcel, peers);
            connection->stream_count++;
        } else {
            link_resend(connection->link, parcel, STR("the connection ran out of stream ids"));
            connection->state = CONNECTION_RETIRED;
        }
    }
    if (parcel != nullptr || connection->stream_count > count_before) {
        flush(connection);
    }
}

bool connection_expire(connection_t *connection)
{
    const link_t *link = connection->link;
    const usec_t too_old = link->now - link->provider->timeout;
    parcel_t *parcel = TAILQ_FIRST(&connection->streams);

    if (parcel == nullptr || parcel->since > too_old) {
        return false;
    }

    /* Silence is no reason to wait for the younger streams; nor is a reset that could not leave. */
    if (connection->heard_at <= too_old || parcel->timed_out) {
        end(connection, "no reply in time");
        return true;
    }
    for (; parcel != nullptr && parcel->since <= too_old; parcel = TAILQ_NEXT(parcel, peers)) {
        parcel->timed_out = true;
        nghttp2_submit_rst_stream(connection->wire.session, 0, parcel->stream, NGHTTP2_CANCEL);
    }
    connection->state = CONNECTION_RETIRED;
    flush(connection);
    return true;
}
