#include "stack/port.h"

#include <errno.h>
#include <event2/util.h>
#include <glib.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

static struct sockaddr_in loopback(uint16_t port)
{
    return (struct sockaddr_in){
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

bool port_reserve(task_t *task, uint16_t *port)
{
    struct sockaddr_in address = loopback(*port);
    socklen_t size = sizeof(address);
    const int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(fd, (struct sockaddr *)&address, size) != 0 ||
        getsockname(fd, (struct sockaddr *)&address, &size) != 0) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "cannot listen on port %u: %s", *port,
                    strerror(errno));
    }
    *port = ntohs(address.sin_port);
    return true;
}

static bool parse(const char *text, struct sockaddr_storage *address, int *size)
{
    *size = sizeof(*address);
    return g_regex_match_simple("^(?:[0-9.]+|\\[[0-9a-fA-F:]+\\]):[0-9]{1,5}$", text, 0, 0) &&
           evutil_parse_sockaddr_port(text, (struct sockaddr *)address, size) == 0;
}

bool port_is_address(const char *text)
{
    return parse(text, &(struct sockaddr_storage){0}, &(int){0});
}

static const char *advice_for(int error)
{
    if (error == EACCES) {
        return " (a port below 1024 takes CAP_NET_BIND_SERVICE, which belfry.service has)";
    }
    return error == EADDRINUSE
               ? " (if the system's own nginx has it: systemctl disable --now nginx)"
               : "";
}

bool port_listen(task_t *task, const char *address, int *fd)
{
    struct sockaddr_storage parsed = {0};
    const int on = 1;
    int size = 0;

    if (!parse(address, &parsed, &size)) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "%s is not IP:PORT", address);
    }
    *fd = socket(parsed.ss_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
            (parsed.ss_family != AF_INET6 ||
             setsockopt(*fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on)) == 0) &&
            bind(*fd, (struct sockaddr *)&parsed, (socklen_t)size) == 0 &&
            listen(*fd, SOMAXCONN) == 0) ||
           FAIL(task, PROBLEM_UNAVAILABLE, "cannot listen on %s: %s%s", address, strerror(errno),
                advice_for(errno));
}

static bool accepts(const struct sockaddr *address, socklen_t size)
{
    const int fd = socket(address->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (fd < 0) {
        return false;
    }

    const bool connected = connect(fd, address, size) == 0;

    close(fd);
    return connected;
}

bool port_accepts(uint16_t port)
{
    const struct sockaddr_in address = loopback(port);

    return accepts((const struct sockaddr *)&address, sizeof(address));
}

bool port_socket_accepts(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    ENSURE(strlen(path) < sizeof(address.sun_path));
    memcpy(address.sun_path, path, strlen(path));
    return accepts((const struct sockaddr *)&address, sizeof(address));
}
