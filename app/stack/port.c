#include "stack/port.h"

#include <errno.h>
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
