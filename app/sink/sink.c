#include "sink/sink.h"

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
#include "stack/port.h"

#define HANDSHAKE_SECONDS 10

static void on_handshake(struct bufferevent *socket, short what, void *)
{
    if (!(what & BEV_EVENT_CONNECTED)) {
        bufferevent_free(socket);
        return;
    }
    bufferevent_set_timeouts(socket, nullptr, nullptr);
    if (tls_speaks_h2(socket)) {
        serve_h2(socket);
    } else {
        serve_h1(socket);
    }
}

static void on_accept(struct evconnlistener *listener, evutil_socket_t fd, struct sockaddr *, int,
                      void *)
{
    struct bufferevent *socket = tls_accept(evconnlistener_get_base(listener), identity.tls, fd);

    bufferevent_setcb(socket, nullptr, nullptr, on_handshake, nullptr);
    bufferevent_set_timeouts(socket, &(struct timeval){.tv_sec = HANDSHAKE_SECONDS}, nullptr);
    bufferevent_enable(socket, EV_READ);
}

static void on_signal(evutil_socket_t, short, void *base)
{
    event_base_loopbreak(base);
}

static void serve_until_signal(struct event_base *base, int listening, uint16_t port)
{
    struct evconnlistener *listener =
        evconnlistener_new(base, on_accept, nullptr, LEV_OPT_CLOSE_ON_FREE, 0, listening);
    struct event *interrupt = evsignal_new(base, SIGINT, on_signal, base);
    struct event *terminate = evsignal_new(base, SIGTERM, on_signal, base);

    signal(SIGPIPE, SIG_IGN);
    evsignal_add(interrupt, nullptr);
    evsignal_add(terminate, nullptr);
    printf("ready https://127.0.0.1:%u\n", port);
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

    if ((port == 0 && !port_reserve(task, &port)) || !identity_prepare(task, folder, port)) {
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
    serve_until_signal(base, listening, port);
    return true;
}
