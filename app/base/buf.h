/* Bytes that grow at the end. */
#pragma once

#include <stdarg.h>

#include "base/str.h"

/* `{.arena = a}` grows in that arena; `{}` grows on the heap and needs buf_free(). */
typedef struct {
    arena_t *arena;
    char *ptr;
    size_t len;
    size_t capacity;
} buf_t;

void buf_grow(buf_t *buf, size_t extra);

/* Makes room for `extra` bytes and returns where they go. The caller then adds to `len`. */
static inline char *buf_reserve(buf_t *buf, size_t extra)
{
    if (buf->capacity - buf->len <= extra) {
        buf_grow(buf, extra);
    }
    return buf->ptr + buf->len;
}

static inline void buf_add(buf_t *buf, str_t bytes)
{
    if (bytes.len > 0) {
        memcpy(buf_reserve(buf, bytes.len), bytes.ptr, bytes.len);
        buf->len += bytes.len;
    }
}

static inline void buf_add_char(buf_t *buf, char byte)
{
    *buf_reserve(buf, 1) = byte;
    buf->len++;
}

static inline void buf_add_text(buf_t *buf, const char *text)
{
    buf_add(buf, str_from(text));
}

/* The contents, valid until the buffer next grows. */
static inline str_t buf_str(const buf_t *buf)
{
    return (str_t){buf->ptr != nullptr ? buf->ptr : "", buf->len};
}

/* The contents as a C string, valid until the buffer next changes. */
const char *buf_text(buf_t *buf);

void buf_add_u64(buf_t *buf, uint64_t number);
void buf_add_i64(buf_t *buf, int64_t number);

/* Both leave a NUL behind the contents. */
PRINTF_LIKE(2)
void buf_printf(buf_t *buf, const char *format, ...);
VPRINTF_LIKE(2)
void buf_vprintf(buf_t *buf, const char *format, va_list args);

void buf_free(buf_t *buf);
