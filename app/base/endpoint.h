/* Where a server listens, as settings name it. */
#pragma once

#include "base/str.h"

typedef struct {
    str_t host;    /* or a socket's path */
    uint16_t port; /* 0 for a socket */
} endpoint_t;

/*
 * Reads /PATH, HOST:PORT or [IPV6]:PORT, and borrows from it. The port may be left out unless
 * `usual_port` is 0.
 */
bool endpoint_parse(const char *text, uint16_t usual_port, endpoint_t *endpoint);
