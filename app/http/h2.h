/* An nghttp2 session on a socket, for either end. */
#pragma once

#include <event2/bufferevent.h>
#include <nghttp2/nghttp2.h>

#include "base/buf.h"

typedef enum {
    H2_CLIENT,
    H2_SERVER,
} h2_role_t;

/* Zeroed, it is closed. */
typedef struct {
    struct bufferevent *socket;
    nghttp2_session *session;
    buf_t frames; /* gathered here, so that they leave in few and full TLS records */
} h2_t;

/* An empty set, which h2_start() takes over. */
nghttp2_session_callbacks *h2_callbacks(void);

void h2_start(h2_t *wire, h2_role_t role, nghttp2_session_callbacks *callbacks, void *data);

/* These two run the session's callbacks, and are false once the connection is of no more use. */
[[nodiscard]] bool h2_receive(h2_t *wire);
[[nodiscard]] bool h2_send(h2_t *wire);

/* Closes the socket, and runs no callback. */
void h2_close(h2_t *wire);

/* A header whose bytes outlive its stream. The name is in lower case. */
static inline nghttp2_nv h2_header(str_t name, str_t value)
{
    return (nghttp2_nv){(uint8_t *)name.ptr, (uint8_t *)value.ptr, name.len, value.len,
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_COPY_VALUE};
}

/* A header whose value differs each time: it is copied, and kept out of the compression table. */
static inline nghttp2_nv h2_unique_header(str_t name, str_t value)
{
    return (nghttp2_nv){(uint8_t *)name.ptr, (uint8_t *)value.ptr, name.len, value.len,
                        NGHTTP2_NV_FLAG_NO_COPY_NAME | NGHTTP2_NV_FLAG_NO_INDEX};
}

bool h2_is_header_value(str_t value);

/* The work of a data source's callback: moves bytes out of `parts`, and flags their end. */
ssize_t h2_read_parts(str_t *parts, size_t count, uint8_t *out, size_t room, uint32_t *flags);
