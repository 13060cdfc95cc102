/*
 * HTTP/1.1. libevent's server cannot take over a socket after its handshake, so it listens on a
 * port of its own, and the decrypted bytes are relayed there.
 */
#include <arpa/inet.h>
#include <event2/buffer.h>
#include <event2/http.h>
#include <netinet/tcp.h>
#include <stdlib.h>

#include "sink/serve.h"

typedef struct {
    sink_call_t call; /* first, so that one converts to the other */
    struct evhttp_request *request;
} h1_call_t;

constexpr int IDLE_SECONDS = 900;

static struct evhttp *server;
static struct sockaddr_in server_address;

static void finish(sink_call_t *call)
{
    h1_call_t *own = (h1_call_t *)call;
    struct evkeyvalq *headers = evhttp_request_get_output_headers(own->request);

    evhttp_add_header(headers, "Content-Type", "application/json");
    if (call->reply_header_name != nullptr) {
        evhttp_add_header(headers, call->reply_header_name, call->reply_header);
    }
    evbuffer_add(evhttp_request_get_output_buffer(own->request), buf_str(&call->reply).ptr,
                 call->reply.len);
    evhttp_send_reply(own->request, call->status, nullptr, nullptr);
    buf_free(&call->reply);
    free(own);
}

static str_t method_of(const struct evhttp_request *request)
{
    switch (evhttp_request_get_command(request)) {
    case EVHTTP_REQ_GET:
        return STR("GET");
    case EVHTTP_REQ_POST:
        return STR("POST");
    case EVHTTP_REQ_DELETE:
        return STR("DELETE");
    default:
        return STR("OTHER");
    }
}

static void on_request(struct evhttp_request *request, void *)
{
    h1_call_t *own = heap_zeroed(1, sizeof(*own));
    sink_call_t *call = &own->call;
    struct evbuffer *body = evhttp_request_get_input_buffer(request);
    const int fd = bufferevent_getfd(
        evhttp_connection_get_bufferevent(evhttp_request_get_connection(request)));

    for (size_t i = 0; i < SINK_HEADER_COUNT; i++) {
        call->headers[i] = str_from(evhttp_find_header(evhttp_request_get_input_headers(request),
                                                       sink_header_names[i].ptr));
    }
    call->headers[SINK_METHOD] = method_of(request);
    call->headers[SINK_PATH] = str_from(evhttp_request_get_uri(request));
    call->body = (str_t){(const char *)evbuffer_pullup(body, -1), evbuffer_get_length(body)};
    call->finish = finish;
    own->request = request;

    if (!call_handle(call)) {
        shutdown(fd, SHUT_RDWR);
        finish(call);
    }
}

static void send_at_once(int fd)
{
    const int on = 1;

    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
}

bool serve_h1_start(task_t *task, struct event_base *base)
{
    socklen_t size = sizeof(server_address);

    server = evhttp_new(base);

    struct evhttp_bound_socket *bound = evhttp_bind_socket_with_handle(server, "127.0.0.1", 0);

    if (bound == nullptr) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "no port is free");
    }
    getsockname(evhttp_bound_socket_get_fd(bound), (struct sockaddr *)&server_address, &size);
    send_at_once(evhttp_bound_socket_get_fd(bound));
    evhttp_set_max_body_size(server, SINK_MAX_BODY);
    evhttp_set_max_headers_size(server, 64 * KIB);
    evhttp_set_timeout(server, IDLE_SECONDS);
    evhttp_set_gencb(server, on_request, nullptr);
    return true;
}

static void relay(struct bufferevent *from, void *to)
{
    bufferevent_write_buffer(to, bufferevent_get_input(from));
}

static void close_when_sent(struct bufferevent *socket, void *)
{
    bufferevent_free(socket);
}

static void on_relay_event(struct bufferevent *socket, short what, void *other)
{
    if (what & BEV_EVENT_CONNECTED) {
        send_at_once(bufferevent_getfd(socket));
        return;
    }
    bufferevent_free(socket);
    if (other != nullptr && evbuffer_get_length(bufferevent_get_output(other)) > 0) {
        bufferevent_disable(other, EV_READ);
        bufferevent_setcb(other, nullptr, close_when_sent, on_relay_event, nullptr);
    } else if (other != nullptr) {
        bufferevent_free(other);
    }
}

void serve_h1(struct bufferevent *socket)
{
    struct bufferevent *inner =
        bufferevent_socket_new(bufferevent_get_base(socket), -1, BEV_OPT_CLOSE_ON_FREE);

    if (bufferevent_socket_connect(inner, (const struct sockaddr *)&server_address,
                                   sizeof(server_address)) != 0) {
        bufferevent_free(inner);
        bufferevent_free(socket);
        return;
    }
    bufferevent_setcb(socket, relay, nullptr, on_relay_event, inner);
    bufferevent_setcb(inner, relay, nullptr, on_relay_event, socket);
    bufferevent_enable(inner, EV_READ);
}
