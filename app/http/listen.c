#include "http/listen.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/stat.h>
#include <unistd.h>

#include "http/socket_address.h"

/* A full backlog on a Unix socket fails nginx's connect at once. The kernel caps this. */
constexpr int BACKLOG = 65535;

/* A socket file outlives its process. One that still answers is left to make bind() fail. */
static void remove_if_dead(const socket_address_t *address)
{
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct stat status;

    if (probe < 0) {
        return;
    }
    if (lstat(address->local.sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, &address->any, address->size) != 0 && errno == ECONNREFUSED) {
        unlink(address->local.sun_path);
    }
    close(probe);
}

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

static bool bind_to(int fd, const socket_address_t *address)
{
    if (address->any.sa_family == AF_UNIX) {
        remove_if_dead(address);
        return bind(fd, &address->any, address->size) == 0 &&
               chmod(address->local.sun_path, 0660) == 0;
    }

    /* Connections inherit these. Keep-alive ends those of a host that lost power. */
    return turn_on(fd, SOL_SOCKET, SO_REUSEADDR) && turn_on(fd, SOL_SOCKET, SO_KEEPALIVE) &&
           turn_on(fd, IPPROTO_TCP, TCP_NODELAY) && bind(fd, &address->any, address->size) == 0;
}

int listen_on(task_t *task, const char *address)
{
    socket_address_t parsed;

    if (!socket_address_parse(address, &parsed)) {
        task_set_problem(task, PROBLEM_INVALID_FIELD, nullptr,
                         "%s is neither IP:PORT nor a socket path of under 108 bytes", address);
        return -1;
    }

    const int fd = socket(parsed.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && bind_to(fd, &parsed) && listen(fd, BACKLOG) == 0) {
        return fd;
    }

    task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "cannot listen on %s: %s", address,
                     strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}
