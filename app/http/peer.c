#include "http/peer.h"

#include <arpa/inet.h>
#include <limits.h>
#include <stdatomic.h>
#include <sys/socket.h>

#include "base/log.h"

constexpr usec_t COMPLAINT_INTERVAL = SECOND;

constexpr int IPV4_BITS = 32;
constexpr int IPV6_BITS = 128;

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    struct sockaddr_storage storage;
} end_t;

static struct in6_addr map_ipv4(in_addr_t address)
{
    return (struct in6_addr){.s6_addr32 = {0, 0, htonl(0xffff), address}};
}

bool network_parse(const char *text, network_t *network)
{
    str_t suffix = str_from(text);
    const str_t address = str_cut(&suffix, '/');
    char terminated[INET6_ADDRSTRLEN] = {};
    struct in_addr v4;

    if (address.len >= sizeof(terminated)) {
        return false;
    }
    memcpy(terminated, address.ptr, address.len);

    const bool is_v4 = inet_pton(AF_INET, terminated, &v4) == 1;
    const unsigned most = is_v4 ? IPV4_BITS : IPV6_BITS;
    uint64_t bits = most;

    if (is_v4) {
        network->address = map_ipv4(v4.s_addr);
    } else if (inet_pton(AF_INET6, terminated, &network->address) != 1) {
        return false;
    }
    if (text[address.len] == '/' && (!str_to_u64(suffix, &bits) || bits > most)) {
        return false;
    }
    network->bits = (unsigned)bits + IPV6_BITS - most;
    return true;
}

bool networks_check(task_t *task, const char *key, setting_list_t networks)
{
    for (size_t i = 0; i < networks.count; i++) {
        if (!network_parse(networks.at[i], &(network_t){})) {
            return FAIL(task, PROBLEM_INVALID_FIELD,
                        "%s: %s is neither an address nor a network such as 192.0.2.0/24", key,
                        networks.at[i]);
        }
    }
    return true;
}

bool network_holds(const network_t *network, const struct in6_addr *address)
{
    const uint8_t *ours = network->address.s6_addr;
    const unsigned whole = network->bits / CHAR_BIT;
    const unsigned rest = network->bits % CHAR_BIT;

    return memcmp(ours, address->s6_addr, whole) == 0 &&
           (rest == 0 || (ours[whole] ^ address->s6_addr[whole]) >> (CHAR_BIT - rest) == 0);
}

static struct in6_addr address_of(const end_t *end)
{
    return end->any.sa_family == AF_INET ? map_ipv4(end->v4.sin_addr.s_addr) : end->v6.sin6_addr;
}

/* A call to one of the host's own addresses comes from that address, or from 127.0.0.1. */
static bool is_local(const struct in6_addr *peer, const end_t *own_end)
{
    const struct in6_addr own = address_of(own_end);
    const struct in6_addr loopback = map_ipv4(htonl(INADDR_LOOPBACK));

    return IN6_ARE_ADDR_EQUAL(peer, &own) || IN6_ARE_ADDR_EQUAL(peer, &loopback);
}

static bool is_listed(const struct in6_addr *peer, const setting_list_t *networks)
{
    for (size_t i = 0; i < networks->count; i++) {
        network_t network;

        if (network_parse(networks->at[i], &network) && network_holds(&network, peer)) {
            return true;
        }
    }
    return false;
}

static void complain(const struct in6_addr *peer)
{
    static _Atomic usec_t quiet_until;
    const bool is_v4 = IN6_IS_ADDR_V4MAPPED(peer);
    char text[INET6_ADDRSTRLEN];

    if (clock_steady() >= quiet_until) {
        quiet_until = clock_steady() + COMPLAINT_INTERVAL;
        inet_ntop(is_v4 ? AF_INET : AF_INET6, &peer->s6_addr32[is_v4 ? 3 : 0], text, sizeof(text));
        log_error("peer_refused", "%s may not connect: if it is your nginx, add it to [api] peers",
                  text);
    }
}

peer_t peer_judge(int fd, const setting_list_t *networks)
{
    end_t own = {.storage = {}};
    end_t other = {.storage = {}};

    if (getsockname(fd, &own.any, &(socklen_t){sizeof(own)}) != 0 ||
        getpeername(fd, &other.any, &(socklen_t){sizeof(other)}) != 0) {
        return PEER_REFUSED;
    }

    /* A socket file has an owner and a mode. */
    if (own.any.sa_family == AF_UNIX) {
        return PEER_LOCAL;
    }

    const struct in6_addr peer = address_of(&other);

    if (is_local(&peer, &own)) {
        return PEER_LOCAL;
    }
    if (is_listed(&peer, networks)) {
        return PEER_REMOTE;
    }
    complain(&peer);
    return PEER_REFUSED;
}
