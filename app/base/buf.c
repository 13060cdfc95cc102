#include "base/buf.h"

#include <stdio.h>
#include <stdlib.h>

constexpr int FIRST_CAPACITY = 256;
constexpr int U64_DIGITS = 20;

void buf_grow(buf_t *buf, size_t extra)
{
    ENSURE(extra < SIZE_MAX / 4);

    const size_t capacity = MAX(MAX(buf->capacity * 2, buf->len + extra + 1), FIRST_CAPACITY);

    if (buf->arena == nullptr) {
        buf->ptr = heap_resize(buf->ptr, capacity);
    } else {
        char *larger = arena_alloc(buf->arena, capacity);

        buf->ptr = buf->len > 0 ? memcpy(larger, buf->ptr, buf->len) : larger;
    }
    buf->capacity = capacity;
}

const char *buf_text(buf_t *buf)
{
    *buf_reserve(buf, 0) = '\0';
    return buf->ptr;
}

/* A page holds a hundred numbers, and printf would be most of its cost. */
void buf_add_u64(buf_t *buf, uint64_t number)
{
    char digits[U64_DIGITS];
    size_t start = sizeof(digits);

    do {
        digits[--start] = (char)('0' + number % 10);
        number /= 10;
    } while (number > 0);

    buf_add(buf, (str_t){digits + start, sizeof(digits) - start});
}

void buf_add_i64(buf_t *buf, int64_t number)
{
    if (number < 0) {
        buf_add_char(buf, '-');
    }
    buf_add_u64(buf, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void buf_printf(buf_t *buf, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    buf_vprintf(buf, format, args);
    va_end(args);
}

void buf_vprintf(buf_t *buf, const char *format, va_list args)
{
    va_list again;

    va_copy(again, args);
    char *room = buf_reserve(buf, 0);
    const int len = vsnprintf(room, buf->capacity - buf->len, format, args);

    ENSURE(len >= 0);
    if ((size_t)len >= buf->capacity - buf->len) {
        vsnprintf(buf_reserve(buf, (size_t)len), (size_t)len + 1, format, again);
    }
    va_end(again);
    buf->len += (size_t)len;
}

void buf_free(buf_t *buf)
{
    if (buf->arena == nullptr) {
        free(buf->ptr);
    }
    *buf = (buf_t){.arena = buf->arena};
}
