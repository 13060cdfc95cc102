#include "http/h2.h"

#include <event2/buffer.h>

nghttp2_session_callbacks *h2_callbacks(void)
{
    nghttp2_session_callbacks *callbacks = nullptr;
    const int error = nghttp2_session_callbacks_new(&callbacks);

    ENSURE(error == 0);
    return callbacks;
}

void h2_start(h2_t *wire, h2_role_t role, nghttp2_session_callbacks *callbacks, void *data)
{
    nghttp2_option *options = nullptr;
    int error = nghttp2_option_new(&options);

    ENSURE(error == 0);
    nghttp2_option_set_no_closed_streams(options, 1);

    /* Like the vendors, the server takes the `https:` that firebase-admin sends as its scheme. */
    nghttp2_option_set_no_http_messaging(options, role == H2_SERVER);
    error = role == H2_SERVER
                ? nghttp2_session_server_new2(&wire->session, callbacks, data, options)
                : nghttp2_session_client_new2(&wire->session, callbacks, data, options);
    ENSURE(error == 0);
    nghttp2_option_del(options);
    nghttp2_session_callbacks_del(callbacks);
}

bool h2_receive(h2_t *wire)
{
    struct evbuffer *input = bufferevent_get_input(wire->socket);

    for (size_t size; (size = evbuffer_get_contiguous_space(input)) > 0;) {
        const uint8_t *bytes = evbuffer_pullup(input, (ev_ssize_t)size);

        if (nghttp2_session_mem_recv(wire->session, bytes, size) < 0) {
            return false;
        }
        evbuffer_drain(input, size);
    }
    return true;
}

bool h2_send(h2_t *wire)
{
    const uint8_t *bytes = nullptr;
    ssize_t size = 0;

    while ((size = nghttp2_session_mem_send(wire->session, &bytes)) > 0) {
        buf_add(&wire->frames, (str_t){(const char *)bytes, (size_t)size});
    }
    if (wire->frames.len > 0) {
        bufferevent_write(wire->socket, wire->frames.ptr, wire->frames.len);
        wire->frames.len = 0;
    }
    return size == 0 && nghttp2_session_want_read(wire->session);
}

void h2_close(h2_t *wire)
{
    nghttp2_session_del(wire->session);
    if (wire->socket != nullptr) {
        bufferevent_free(wire->socket);
    }
    buf_free(&wire->frames);
    *wire = (h2_t){};
}

bool h2_is_header_value(str_t value)
{
    return value.len > 0 && str_trim(value).len == value.len &&
           nghttp2_check_header_value((const uint8_t *)value.ptr, value.len);
}

ssize_t h2_read_parts(str_t *parts, size_t count, uint8_t *out, size_t room, uint32_t *flags)
{
    size_t filled = 0;

    for (str_t *part = parts; part < parts + count; part++) {
        const size_t size = MIN(part->len, room - filled);

        if (size > 0) {
            memcpy(out + filled, part->ptr, size);
            *part = (str_t){part->ptr + size, part->len - size};
            filled += size;
        }
        if (part->len > 0) {
            return (ssize_t)filled;
        }
    }
    *flags |= NGHTTP2_DATA_FLAG_EOF;
    return (ssize_t)filled;
}
