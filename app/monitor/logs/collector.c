#include "monitor/logs/collector.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/log.h"
#include "base/service.h"
#include "base/text.h"
#include "http/listen.h"
#include "monitor/logs/reader.h"

constexpr size_t READ_SIZE = 64 * KIB;
constexpr usec_t RETRY_INTERVAL = 250 * MILLISECOND;

/* Stopping, it reads on while lines keep coming, but no longer than this. */
constexpr usec_t DRAIN_LIMIT = 2 * SECOND;

constexpr int MAX_PEERS = 1000; /* one for each process that forwards */
constexpr int IDLE_WAIT_MS = 100;

typedef struct {
    struct pollfd sockets[1 + MAX_PEERS]; /* the listener first */
    buf_t unfinished[1 + MAX_PEERS];
    size_t count;
    log_file_t files[LOG_CHANNELS];
    buf_t batches[LOG_CHANNELS];
} collector_t;

/* Stored lines are shown on terminals, so they must be text without controls. */
static void keep_line(void *context, str_t line)
{
    collector_t *collector = context;
    bool has_control = false;

    for (size_t i = 0; i < line.len; i++) {
        has_control |= (uint8_t)line.ptr[i] < ' ';
    }
    if (!has_control && line.len <= LOG_MAX_LINE && text_length(line) >= 0) {
        buf_t *batch = &collector->batches[log_line_channel(line)];

        buf_add(batch, line);
        buf_add_char(batch, '\n');
    }
}

/* While the disk is full nothing is read, so the hosts queue lines and count what they drop. */
static void store(log_file_t *file, buf_t *batch)
{
    bool complained = false;

    for (str_t rest = buf_str(batch); rest.len > 0;) {
        const size_t written = log_file_write(file, rest);

        if (written == 0 && !complained) {
            log_error("log_failing", "cannot write %s: %s", file->path, strerror(errno));
            complained = true;
        }
        if (written == 0 && !service_sleep(RETRY_INTERVAL)) {
            break;
        }
        rest = (str_t){rest.ptr + written, rest.len - written};
    }
    batch->len = 0;
}

static void accept_peer(collector_t *collector)
{
    const int fd =
        accept4(collector->sockets[0].fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC);

    if (fd < 0 && (errno == EMFILE || errno == ENFILE)) {
        service_sleep(RETRY_INTERVAL);
    } else if (fd >= 0) {
        /* A host that loses power must not keep its place for ever. */
        setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
        collector->sockets[collector->count++] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
}

static void drop_peer(collector_t *collector, size_t index)
{
    const size_t last = --collector->count;

    close(collector->sockets[index].fd);
    buf_free(&collector->unfinished[index]);
    collector->sockets[index] = collector->sockets[last];
    collector->unfinished[index] = collector->unfinished[last];
    collector->unfinished[last] = (buf_t){};
}

static void read_peer(collector_t *collector, size_t index)
{
    buf_t *text = &collector->unfinished[index];
    const ssize_t size =
        read(collector->sockets[index].fd, buf_reserve(text, READ_SIZE), READ_SIZE);

    if (size > 0) {
        text->len += (size_t)size;
        log_take_lines(text, keep_line, collector);
    } else if (size == 0 || errno != EAGAIN) {
        drop_peer(collector, index);
    }
}

/* False if nothing came. */
static bool serve_round(collector_t *collector)
{
    collector->sockets[0].events = collector->count <= MAX_PEERS ? POLLIN : 0;
    if (poll(collector->sockets, collector->count, IDLE_WAIT_MS) <= 0) {
        return false;
    }

    for (size_t index = collector->count - 1; index > 0; index--) {
        if (collector->sockets[index].revents != 0) {
            read_peer(collector, index);
        }
    }
    if (collector->sockets[0].revents & POLLIN) {
        accept_peer(collector);
    }
    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        store(&collector->files[channel], &collector->batches[channel]);
    }
    return true;
}

static void *run_collector(void *arg)
{
    collector_t *collector = arg;

    while (!service_stopping()) {
        serve_round(collector);
    }

    /* A host that sees this end close keeps its further lines for the next collector. */
    close(collector->sockets[0].fd);
    collector->sockets[0].fd = -1;
    for (size_t index = 1; index < collector->count; index++) {
        shutdown(collector->sockets[index].fd, SHUT_WR);
    }
    for (const usec_t end = clock_steady() + DRAIN_LIMIT;
         clock_steady() < end && serve_round(collector);) {
    }

    while (collector->count > 1) {
        drop_peer(collector, 1);
    }
    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        log_file_close(&collector->files[channel]);
        buf_free(&collector->batches[channel]);
    }
    return nullptr;
}

bool log_collect(task_t *task, const char *address, const char *folder, int64_t budget)
{
    collector_t *collector = ARENA_NEW(&task->arena, collector_t, 1);

    if (mkdir(folder, 0750) != 0 && errno != EEXIST) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot make %s: %s", folder, strerror(errno));
    }
    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        if (!log_file_open(task, &collector->files[channel], folder, channel, budget)) {
            return false;
        }
    }

    collector->sockets[collector->count++].fd = listen_on(task, address);
    if (collector->sockets[0].fd < 0) {
        return false;
    }

    service_begin();

    const pthread_t thread = service_thread("collector", run_collector, collector);

    printf("ready %s\n", address);
    fflush(stdout);
    service_wait();
    pthread_join(thread, nullptr);
    return true;
}
