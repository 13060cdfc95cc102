#include "http/socket_address.h"

#include <event2/util.h>
#include <unistd.h>

#include "base/endpoint.h"

static bool parse_path(const char *path, socket_address_t *address)
{
    if (strlen(path) >= sizeof(address->local.sun_path)) {
        return false;
    }
    address->local.sun_family = AF_UNIX;
    address->size = sizeof(address->local);
    memcpy(address->local.sun_path, path, strlen(path) + 1);
    return true;
}

/* libevent alone would take a missing port for 0, which listens on any that is free. */
static bool parse_ip(const char *text, socket_address_t *address)
{
    int size = sizeof(address->storage);
    const bool ok = endpoint_parse(text, 0, &(endpoint_t){}) &&
                    evutil_parse_sockaddr_port(text, &address->any, &size) == 0;

    address->size = (socklen_t)size;
    return ok;
}

bool socket_address_parse(const char *text, socket_address_t *address)
{
    *address = (socket_address_t){};
    return (strchr(text, '/') != nullptr ? parse_path : parse_ip)(text, address);
}

bool socket_address_is_ip(const char *text)
{
    return parse_ip(text, &(socket_address_t){});
}

bool socket_address_accepts(const char *text)
{
    const struct timeval timeout = {.tv_sec = 1};
    socket_address_t address;
    const int fd = socket_address_parse(text, &address)
                       ? socket(address.any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0)
                       : -1;

    if (fd < 0) {
        return false;
    }

    const bool ok = setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
                    connect(fd, &address.any, address.size) == 0;

    close(fd);
    return ok;
}
