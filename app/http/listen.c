#include "http/listen.h"

#include <errno.h>
#include <event2/util.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

/* A full backlog on a Unix socket fails nginx's connect at once. The kernel caps this. */
enum {
    BACKLOG = 65535
};

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    int size;
} address_t;

static bool parse_address(const char *text, address_t *address)
{
    *address = (address_t){.size = sizeof(address->storage)};
    if (strchr(text, '/') == NULL) {
        return evutil_parse_sockaddr_port(text, &address->any, &address->size) == 0;
    }
    if (strlen(text) >= sizeof(address->local.sun_path)) {
        return false;
    }

    address->local.sun_family = AF_UNIX;
    address->size = sizeof(address->local);
    memcpy(address->local.sun_path, text, strlen(text));
    return true;
}

/* A socket file outlives its process. One that still answers is left to make bind() fail. */
static void remove_if_dead(const address_t *address)
{
    const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    struct stat status;

    if (lstat(address->local.sun_path, &status) == 0 && S_ISSOCK(status.st_mode) &&
        connect(probe, &address->any, (socklen_t)address->size) != 0 && errno == ECONNREFUSED) {
        unlink(address->local.sun_path);
    }
    close(probe);
}

static bool turn_on(int fd, int level, int option)
{
    return setsockopt(fd, level, option, &(int){1}, sizeof(int)) == 0;
}

static bool bind_to(int fd, const address_t *address)
{
    if (address->any.sa_family == AF_UNIX) {
        remove_if_dead(address);
        return bind(fd, &address->any, (socklen_t)address->size) == 0 &&
               chmod(address->local.sun_path, 0660) == 0;
    }

    /* Connections inherit these. Keep-alive ends those of a host that lost power. */
    return turn_on(fd, SOL_SOCKET, SO_REUSEADDR) && turn_on(fd, SOL_SOCKET, SO_KEEPALIVE) &&
           turn_on(fd, IPPROTO_TCP, TCP_NODELAY) &&
           bind(fd, &address->any, (socklen_t)address->size) == 0;
}

int listen_on(task_t *task, const char *address)
{
    address_t parsed;

    if (!parse_address(address, &parsed)) {
        task_set_problem(task, PROBLEM_INVALID_FIELD, NULL,
                         "%s is neither IP:PORT nor a socket path of under 108 bytes", address);
        return -1;
    }

    const int fd = socket(parsed.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 && bind_to(fd, &parsed) && listen(fd, BACKLOG) == 0) {
        return fd;
    }

    task_set_problem(task, PROBLEM_UNAVAILABLE, NULL, "cannot listen on %s: %s", address,
                     strerror(errno));
    if (fd >= 0) {
        close(fd);
    }
    return -1;
}
