#include "sink/sink.h"

#include <arpa/inet.h>
#include <event2/listener.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "http/listen.h"
#include "http/tls.h"
#include "sink/faults.h"
#include "sink/identity.h"
#include "sink/record.h"
#include "sink/serve.h"

#define HANDSHAKE_SECONDS 10

static void on_handshake(struct bufferevent *socket, short what, UNUSED void *data)
{
    if (!(what & BEV_EVENT_CONNECTED)) {
        bufferevent_free(socket);
        return;
    }
    bufferevent_set_timeouts(socket, NULL, NULL);
    if (tls_speaks_h2(socket)) {
        serve_h2(socket);
    } else {
        serve_h1(socket);
    }
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd,
                      UNUSED struct sockaddr *address, UNUSED int size, UNUSED void *data)
{
    struct bufferevent *socket = tls_accept(evconnlistener_get_base(listener), identity.tls, fd);

    bufferevent_setcb(socket, NULL, NULL, on_handshake, NULL);
    bufferevent_set_timeouts(socket, &(struct timeval){.tv_sec = HANDSHAKE_SECONDS}, NULL);
    bufferevent_enable(socket, EV_READ);
}

static void on_signal(UNUSED evutil_socket_t number, UNUSED short what, void *base)
{
    event_base_loopbreak(base);
}

static uint16_t port_of(int fd)
{
    struct sockaddr_in address = {0};
    socklen_t size = sizeof(address);

    getsockname(fd, (struct sockaddr *)&address, &size);
    return ntohs(address.sin_port);
}

static bool find_free_port(task_t *task, uint16_t *port)
{
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const int on = 1;

    /* The socket stays open, so nobody else is given the port before we listen on it. */
    if (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) != 0 ||
        bind(fd, (const struct sockaddr *)&address, sizeof(address)) != 0) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "no port is free");
    }
    *port = port_of(fd);
    return true;
}

static void serve_until_signal(struct event_base *base, int listening)
{
    struct evconnlistener *listener =
        evconnlistener_new(base, on_accept, NULL, LEV_OPT_CLOSE_ON_FREE, 0, listening);
    struct event *interrupt = evsignal_new(base, SIGINT, on_signal, base);
    struct event *terminate = evsignal_new(base, SIGTERM, on_signal, base);

    signal(SIGPIPE, SIG_IGN);
    evsignal_add(interrupt, NULL);
    evsignal_add(terminate, NULL);
    printf("ready https://127.0.0.1:%u\n", port_of(listening));
    fflush(stdout);

    event_base_dispatch(base);

    event_free(interrupt);
    event_free(terminate);
    evconnlistener_free(listener);
}

/* Connections that are still open are left to the end of the process. */
bool sink_run(task_t *task, const char *folder, uint16_t port, bool quiet)
{
    static struct event_base *base;

    if ((port == 0 && !find_free_port(task, &port)) || !identity_prepare(task, folder, port)) {
        return false;
    }

    const int listening = listen_on(task, str_printf(&task->arena, "127.0.0.1:%u", port).ptr);

    if (listening < 0) {
        return false;
    }

    base = event_base_new();
    record_start(quiet);
    faults_reset();
    calls_start(base);
    if (!serve_h1_start(task, base)) {
        close(listening);
        return false;
    }
    serve_until_signal(base, listening);
    return true;
}
