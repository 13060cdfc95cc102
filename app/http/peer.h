/*
 * Who may connect to a pool. FastCGI has no authentication and a pool believes every parameter, the
 * client's address too, so the only defence is to know the peer.
 */
#pragma once

#include <netinet/in.h>

#include "base/settings.h"

/* IPv4 is held in its mapped form, ::ffff:a.b.c.d. */
typedef struct {
    struct in6_addr address;
    unsigned bits; /* the leading ones, which a member shares */
} network_t;

/* Reads an IPv4 or IPv6 address, with or without `/BITS`. */
bool network_parse(const char *text, network_t *network);

/* For a setting that lists such networks. */
[[nodiscard]] bool networks_check(task_t *task, const char *key, setting_list_t networks);

bool network_holds(const network_t *network, const struct in6_addr *address);

typedef enum {
    PEER_REFUSED,
    PEER_LOCAL,  /* on this host */
    PEER_REMOTE, /* on another, in one of the networks */
} peer_t;

/* Judges the other end of an accepted connection, and logs a refusal. */
peer_t peer_judge(int fd, const setting_list_t *networks);
