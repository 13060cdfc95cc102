/* The address of a socket, which needs no name looked up. */
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

#include "base/core.h"

typedef struct {
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage storage;
    };
    socklen_t size;
} socket_address_t;

/* Reads IP:PORT, with an IPv6 address in brackets, or a path, which is whatever has a `/`. */
bool socket_address_parse(const char *text, socket_address_t *address);

/* Whether it is the first of these. */
bool socket_address_is_ip(const char *text);

/* Whether something there takes a connection within a second. */
bool socket_address_accepts(const char *text);
