#include "stack/port.h"

#include <errno.h>
#include <netinet/in.h>

#include "http/socket_address.h"

bool port_reserve(task_t *task, uint16_t *port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(*port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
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
    socket_address_t parsed;
    const int on = 1;

    if (!socket_address_parse(address, &parsed)) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "%s is not IP:PORT", address);
    }
    *fd = socket(parsed.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    return (*fd >= 0 && setsockopt(*fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on)) == 0 &&
            (parsed.any.sa_family != AF_INET6 ||
             setsockopt(*fd, IPPROTO_IPV6, IPV6_V6ONLY, &on, sizeof(on)) == 0) &&
            bind(*fd, &parsed.any, parsed.size) == 0 && listen(*fd, SOMAXCONN) == 0) ||
           FAIL(task, PROBLEM_UNAVAILABLE, "cannot listen on %s: %s%s", address, strerror(errno),
                advice_for(errno));
}
