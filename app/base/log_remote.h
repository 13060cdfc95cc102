/* Sends log lines to syslog or to a collector. It connects on demand, and every call may block. */
#pragma once

#include "base/buf.h"

/* Start one as `{.address = ADDRESS, .fd = -1}`. */
typedef struct {
    const char *address; /* HOST:PORT, or a socket's absolute path */
    int fd;
    buf_t out;
} log_remote_t;

bool log_remote_is_address(const char *text);

/* Both send some of the whole lines given, and return their size. With 0, errno says why. */
size_t log_remote_write_syslog(log_remote_t *remote, str_t lines);
size_t log_remote_write_collector(log_remote_t *remote, str_t lines);

void log_remote_close(log_remote_t *remote);
