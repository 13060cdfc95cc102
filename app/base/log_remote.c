#include "base/log_remote.h"

#include <errno.h>
#include <netdb.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>
#include <unistd.h>

#include "base/emit.h"
#include "base/endpoint.h"
#include "base/log_line.h"
#include "base/log_settings.h"

/* Bounds a connect and each send. A peer that stalls for longer gets a new connection. */
constexpr usec_t SEND_TIMEOUT = 30 * SECOND;
constexpr size_t PIECE_SIZE = 64 * KIB;

bool log_remote_is_address(const char *text)
{
    endpoint_t endpoint;

    return endpoint_parse(text, 0, &endpoint) &&
           (endpoint.port != 0 || endpoint.host.len < sizeof((struct sockaddr_un){}.sun_path));
}

static int connect_to(const struct sockaddr *address, socklen_t size, int type)
{
    const struct timeval timeout = {.tv_sec = SEND_TIMEOUT / SECOND};
    const int fd = socket(address->sa_family, type | SOCK_CLOEXEC, 0);

    if (fd >= 0 && (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) != 0 ||
                    connect(fd, address, size) != 0)) {
        close(fd);
        return -1;
    }
    return fd;
}

static int connect_by_name(const char *text, int type)
{
    struct addrinfo *found = nullptr;
    endpoint_t endpoint = {};
    char host[NI_MAXHOST];
    char port[NI_MAXSERV];
    int fd = -1;

    endpoint_parse(text, 0, &endpoint);
    snprintf(host, sizeof(host), "%.*s", STR_ARG(endpoint.host));
    snprintf(port, sizeof(port), "%u", endpoint.port);
    if (getaddrinfo(host, port, &(struct addrinfo){.ai_socktype = type}, &found) != 0) {
        errno = EHOSTUNREACH;
        return -1;
    }
    for (const struct addrinfo *each = found; each != nullptr && fd < 0; each = each->ai_next) {
        fd = connect_to(each->ai_addr, each->ai_addrlen, type);
    }
    freeaddrinfo(found);
    return fd;
}

static bool ensure_connected(log_remote_t *remote, int type)
{
    struct sockaddr_un local = {.sun_family = AF_UNIX};

    if (remote->fd < 0 && remote->address[0] == '/') {
        memcpy(local.sun_path, remote->address, strlen(remote->address));
        remote->fd = connect_to((const struct sockaddr *)&local, sizeof(local), type);
    } else if (remote->fd < 0) {
        remote->fd = connect_by_name(remote->address, type);
    }
    return remote->fd >= 0;
}

static void disconnect(log_remote_t *remote)
{
    if (remote->fd >= 0) {
        close(remote->fd);
        remote->fd = -1;
    }
}

/* Returns how much of `out` was sent. */
static size_t send_out(log_remote_t *remote)
{
    size_t done = 0;

    while (remote->fd >= 0 && done < remote->out.len) {
        const ssize_t sent =
            send(remote->fd, remote->out.ptr + done, remote->out.len - done, MSG_NOSIGNAL);

        if (sent < 0 && errno != EINTR) {
            disconnect(remote);
        }
        done += (size_t)MAX(sent, 0);
    }
    return done;
}

static void add_with_host(buf_t *out, str_t line)
{
    buf_add_char(out, '{');
    emit_text(out, "host", log_settings.host);
    buf_add_char(out, ',');
    buf_add(out, (str_t){line.ptr + 1, line.len - 1});
}

static int syslog_priority(str_t line)
{
    const str_t level = log_line_member(log_line_head(line), LOG_KEY("level"));

    return LOG_DAEMON | (level.len == 0 ? LOG_INFO : str_is(level, "error") ? LOG_ERR : LOG_NOTICE);
}

/* Syslog stamps a message that has no time of its own, and the line has the exact one. */
size_t log_remote_write_syslog(log_remote_t *remote, str_t lines)
{
    const str_t line = str_cut(&lines, '\n');

    remote->out.len = 0;
    buf_printf(&remote->out, "<%d>belfry[%d]: ", syslog_priority(line), getpid());
    add_with_host(&remote->out, line);
    return ensure_connected(remote, SOCK_DGRAM) && send_out(remote) > 0 ? line.len + 1 : 0;
}

/* The first send to a collector that has gone would succeed, and its lines be lost uncounted. */
static bool has_hung_up(int fd)
{
    char byte = 0;
    const ssize_t received = recv(fd, &byte, 1, MSG_DONTWAIT);

    return received == 0 || (received < 0 && errno != EAGAIN);
}

size_t log_remote_write_collector(log_remote_t *remote, str_t lines)
{
    if (remote->fd >= 0 && has_hung_up(remote->fd)) {
        disconnect(remote);
    }
    if (!ensure_connected(remote, SOCK_STREAM)) {
        return 0;
    }

    remote->out.len = 0;
    for (str_t rest = log_lines_piece(lines, PIECE_SIZE); rest.len > 0;) {
        add_with_host(&remote->out, str_cut(&rest, '\n'));
        buf_add_char(&remote->out, '\n');
    }

    /* A line that was cut short is sent again on the next connection. */
    const str_t sent = log_lines_within(buf_str(&remote->out), send_out(remote));
    str_t unsent = lines;

    for (uint64_t count = log_lines_count(sent); count > 0; count--) {
        str_cut(&unsent, '\n');
    }
    return lines.len - unsent.len;
}

void log_remote_close(log_remote_t *remote)
{
    disconnect(remote);
    buf_free(&remote->out);
}
