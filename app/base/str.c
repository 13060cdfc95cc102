#include "base/str.h"

#include <ctype.h>
#include <stdckdint.h>
#include <strings.h>
#include <xxhash.h>

#include "base/buf.h"

bool str_is_any_case(str_t text, const char *other)
{
    return text.len == strlen(other) &&
           (text.len == 0 || strncasecmp(text.ptr, other, text.len) == 0);
}

int str_compare(str_t a, str_t b)
{
    const size_t shared = MIN(a.len, b.len);
    const int order = shared > 0 ? memcmp(a.ptr, b.ptr, shared) : 0;

    return order != 0 ? order : COMPARE(a.len, b.len);
}

bool str_contains(str_t text, str_t part)
{
    return part.len == 0 ||
           (text.len > 0 && memmem(text.ptr, text.len, part.ptr, part.len) != nullptr);
}

bool str_take_prefix(str_t *text, const char *prefix)
{
    const size_t len = strlen(prefix);

    if (text->len < len || !str_is((str_t){text->ptr, len}, prefix)) {
        return false;
    }

    *text = (str_t){text->ptr + len, text->len - len};
    return true;
}

str_t str_cut(str_t *rest, char separator)
{
    const char *found = rest->len > 0 ? memchr(rest->ptr, separator, rest->len) : nullptr;
    str_t head = *rest;

    if (found == nullptr) {
        *rest = STR("");
        return head;
    }

    head.len = (size_t)(found - head.ptr);
    *rest = (str_t){found + 1, rest->len - head.len - 1};
    return head;
}

str_t str_cut_line(str_t *rest)
{
    str_t line = {rest->ptr, 0};

    while (line.len < rest->len && line.ptr[line.len] != '\n' && line.ptr[line.len] != '\r') {
        line.len++;
    }

    *rest = (str_t){rest->ptr + line.len, rest->len - line.len};
    str_take_prefix(rest, "\r");
    str_take_prefix(rest, "\n");
    return line;
}

str_t str_trim(str_t text)
{
    while (text.len > 0 && isspace((unsigned char)text.ptr[0])) {
        text = (str_t){text.ptr + 1, text.len - 1};
    }
    while (text.len > 0 && isspace((unsigned char)text.ptr[text.len - 1])) {
        text.len--;
    }
    return text;
}

bool str_to_u64(str_t text, uint64_t *number)
{
    uint64_t total = 0;

    for (size_t i = 0; i < text.len; i++) {
        const uint64_t digit = (uint64_t)(unsigned char)text.ptr[i] - '0';

        if (digit > 9 || ckd_mul(&total, total, 10) || ckd_add(&total, total, digit)) {
            return false;
        }
    }

    *number = total;
    return text.len > 0;
}

bool str_to_i64(str_t text, int64_t *number)
{
    const int sign = str_take_prefix(&text, "-") ? -1 : 1;
    uint64_t magnitude = 0;

    return str_to_u64(text, &magnitude) && !ckd_mul(number, magnitude, sign);
}

int str_index(str_t text, const char *const *choices)
{
    for (int i = 0; choices[i] != nullptr; i++) {
        if (str_is(text, choices[i])) {
            return i;
        }
    }
    return -1;
}

str_t str_copy(arena_t *arena, str_t text)
{
    char *copy = arena_alloc(arena, text.len + 1);

    if (text.len > 0) {
        memcpy(copy, text.ptr, text.len);
    }
    copy[text.len] = '\0';
    return (str_t){copy, text.len};
}

str_t str_printf(arena_t *arena, const char *format, ...)
{
    buf_t text = {.arena = arena};
    va_list args;

    va_start(args, format);
    buf_vprintf(&text, format, args);
    va_end(args);
    return buf_str(&text);
}

uint64_t str_hash(str_t bytes, uint64_t seed)
{
    return XXH3_64bits_withSeed(bytes.ptr, bytes.len, seed);
}
