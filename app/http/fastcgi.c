#include "http/fastcgi.h"

#include <errno.h>
#include <fcgiapp.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/crew.h"
#include "base/log.h"
#include "base/service.h"
#include "http/peer.h"

/* nginx has the whole request before it connects, so a peer that stalls this long is broken. */
constexpr usec_t SOCKET_TIMEOUT = 10 * SECOND;

/* How soon an idle thread notices that the process is draining. */
constexpr int IDLE_WAIT_MS = 100;

constexpr int HANDOVER_LOCKS = 64;

/* All that is known of a socket. epoll keeps it while the socket waits. */
typedef union {
    struct {
        int fd;
        bool is_remote;
    };
    epoll_data_t parked;
} connection_t;

static struct {
    int listener;
    const setting_list_t *peers;
    int epoll;
    request_handler_t *handler;
    pthread_t *threads;
    size_t thread_count;
    atomic_bool draining;
    pthread_mutex_t handovers[HANDOVER_LOCKS]; /* by descriptor; see take_over() */
} server;

/* One-shot, so that exactly one thread gets each ready socket. */
static void park(connection_t connection, int operation)
{
    const int fd = connection.fd;
    struct epoll_event event = {.events = EPOLLIN | EPOLLONESHOT, .data = connection.parked};

    pthread_mutex_lock(&server.handovers[fd % HANDOVER_LOCKS]);
    if (epoll_ctl(server.epoll, operation, fd, &event) != 0) {
        log_error("fastcgi", "cannot watch a connection: %s", strerror(errno));
        close(fd);
    }
    pthread_mutex_unlock(&server.handovers[fd % HANDOVER_LOCKS]);
}

/* epoll can hand a socket on before its last thread has left park(), where it must not close. */
static void take_over(int fd)
{
    pthread_mutex_lock(&server.handovers[fd % HANDOVER_LOCKS]);
    pthread_mutex_unlock(&server.handovers[fd % HANDOVER_LOCKS]);
}

static void admit(int fd)
{
    const struct timeval timeout = {.tv_sec = SOCKET_TIMEOUT / SECOND};
    const peer_t peer = peer_judge(fd, server.peers);

    if (peer == PEER_REFUSED) {
        close(fd);
        return;
    }
    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
    setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
    park((connection_t){.fd = fd, .is_remote = peer == PEER_REMOTE}, EPOLL_CTL_ADD);
}

static void accept_waiting(void)
{
    for (int fd; (fd = accept4(server.listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        admit(fd);
    }

    /* The listener stays readable while descriptors are short. Do not spin on it. */
    if (errno == EMFILE || errno == ENFILE) {
        log_error("fastcgi", "cannot accept a connection: %s", strerror(errno));
        clock_sleep(IDLE_WAIT_MS * MILLISECOND);
    }
    if (!server.draining) {
        park((connection_t){.fd = server.listener}, EPOLL_CTL_MOD);
    }
}

/* Reads to the end whatever the size: records left on a kept connection would break it. */
static bool read_body(request_t *request, FCGX_Stream *in)
{
    uint64_t declared = 0;

    str_to_u64(request->params[PARAM_CONTENT_LENGTH], &declared);

    const size_t wanted = MIN(declared, REQUEST_MAX_BODY + 1);
    char *body = arena_alloc(&request->task->arena, wanted);

    request->body = (str_t){body, (size_t)MAX(FCGX_GetStr(body, (int)wanted, in), 0)};
    while (FCGX_GetChar(in) >= 0) {
    }
    return request->body.len == wanted && FCGX_GetError(in) == 0;
}

static void put(FCGX_Stream *out, str_t bytes)
{
    FCGX_PutStr(bytes.ptr, (int)bytes.len, out);
}

static void write_reply(request_t *request, FCGX_Stream *out)
{
    buf_t *headers = &request->headers;

    /* nginx supplies the reason phrase only when the header is exactly the three digits. */
    if (request->status != 200) {
        buf_printf(headers, "Status: %u\r\n", request->status);
    }
    if (request->status != 204 && request->status != 304) {
        buf_add(headers, STR("Content-Length: "));
        buf_add_u64(headers, request->out.len);
        buf_add(headers, STR("\r\n"));
    }
    buf_add(headers, STR("\r\n"));

    put(out, buf_str(headers));
    put(out, buf_str(&request->out));
}

static void serve_request(task_t *task, const FCGX_Request *fcgi, bool is_remote)
{
    request_t request = {.task = task,
                         .is_remote = is_remote,
                         .status = 200,
                         .headers = {.arena = &task->arena},
                         .out = {.arena = &task->arena}};

    request_read_params(&request, fcgi->envp);
    if (read_body(&request, fcgi->in)) {
        buf_reserve(&request.out, 24 * KIB);
        server.handler(&request);
        write_reply(&request, fcgi->out);
    }
    task_reset(task);
}

/*
 * With no listening socket and `keepConnection` set, FCGX_Accept_r() reads one request from
 * `ipcFd`. libfcgi closes the socket if the peer has gone or does not want it kept.
 */
static void serve_connection(task_t *task, connection_t connection)
{
    const int fd = connection.fd;
    FCGX_Request fcgi;

    take_over(fd);
    FCGX_InitRequest(&fcgi, -1, 0);
    fcgi.ipcFd = fd;
    fcgi.keepConnection = 1;
    if (FCGX_Accept_r(&fcgi) < 0) {
        return;
    }

    serve_request(task, &fcgi, connection.is_remote);
    FCGX_Finish_r(&fcgi);
    if (fcgi.ipcFd >= 0 && server.draining) {
        close(fd);
    } else if (fcgi.ipcFd >= 0) {
        park(connection, EPOLL_CTL_MOD);
    }
}

static void *run_thread(void *)
{
    task_t task = {.work = WORK_ONLINE};

    for (;;) {
        crew_wait_turn();

        const bool was_draining = server.draining;
        struct epoll_event ready;
        const int count = epoll_wait(server.epoll, &ready, 1, was_draining ? 1 : IDLE_WAIT_MS);

        crew_found_work();
        if (count == 0 && was_draining) {
            break;
        }
        if (count == 1 && ready.data.fd == server.listener) {
            accept_waiting();
        } else if (count == 1) {
            serve_connection(&task, (connection_t){.parked = ready.data});
        }
    }

    crew_step_aside();
    task_free(&task);
    return nullptr;
}

void fastcgi_start(int listener, const setting_list_t *peers, size_t threads,
                   request_handler_t *handler)
{
    const int error = FCGX_Init();

    server.listener = listener;
    server.peers = peers;
    server.epoll = epoll_create1(EPOLL_CLOEXEC);
    server.handler = handler;
    server.threads = heap_zeroed(threads, sizeof(*server.threads));
    server.thread_count = threads;
    ENSURE(error == 0 && server.epoll >= 0);
    for (size_t i = 0; i < HANDOVER_LOCKS; i++) {
        pthread_mutex_init(&server.handovers[i], nullptr);
    }

    /* nginx needs about as much of the machine as the pool does. */
    crew_open((size_t)MAX(sysconf(_SC_NPROCESSORS_ONLN) / 2, 1));
    park((connection_t){.fd = listener}, EPOLL_CTL_ADD);
    for (size_t i = 0; i < threads; i++) {
        server.threads[i] = service_thread("request", run_thread, nullptr);
    }
}

/*
 * Each connection is closed after its next reply. Idle ones close as the process ends, and a
 * request that races with that is one that nginx replays on another process.
 */
void fastcgi_drain(void)
{
    server.draining = true;
    shutdown(server.listener, SHUT_RDWR);
    accept_waiting();

    for (size_t i = 0; i < server.thread_count; i++) {
        pthread_join(server.threads[i], nullptr);
    }
    free(server.threads);
    close(server.listener);
    close(server.epoll);
}
