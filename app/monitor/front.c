#include "monitor/front.h"

#include <event2/util.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/metrics.h"

/* nginx starts after the pools and stops before them, which is no fault. */
#define PATIENCE (4 * SECOND)
#define SHOWN_DOWN_FOR (2500 * MILLISECOND)

typedef struct {
    struct sockaddr_storage storage;
    int size;
} address_t;

static bool parse(const char *text, address_t *address)
{
    address->size = sizeof(address->storage);
    return strchr(text, ':') != NULL &&
           evutil_parse_sockaddr_port(text, (struct sockaddr *)&address->storage, &address->size) ==
               0;
}

bool front_is_address(const char *text)
{
    return parse(text, &(address_t){0});
}

static bool takes_connection(const address_t *address)
{
    const struct timeval timeout = {.tv_sec = 1};
    const int fd = socket(address->storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    const bool ok =
        fd >= 0 && setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout)) == 0 &&
        connect(fd, (const struct sockaddr *)&address->storage, (socklen_t)address->size) == 0;

    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

void front_probe(const char *address, _Atomic usec_t *seen_at)
{
    address_t parsed = {0};

    if (parse(address, &parsed) && takes_connection(&parsed)) {
        *seen_at = clock_steady();
        metric_declare(METRIC_BREAKER_OPEN, LABELS("nginx"));
    } else if (*seen_at != 0 && clock_steady() - *seen_at > PATIENCE) {
        metric_raise(METRIC_BREAKER_OPEN, LABELS("nginx"), SHOWN_DOWN_FOR);
    }
}
