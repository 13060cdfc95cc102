#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

size_t text_first_size(str_t text)
{
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &character);

    return size > 0 ? (size_t)size : 0;
}

ptrdiff_t text_length(str_t text)
{
    ptrdiff_t characters = 0;

    for (size_t at = 0; at < text.len; characters++) {
        const bool ascii = (uint8_t)text.ptr[at] < 0x80;
        const size_t size = ascii ? 1 : text_first_size((str_t){text.ptr + at, text.len - at});

        if (size == 0) {
            return -1;
        }
        at += size;
    }
    return characters;
}

str_t text_truncate(str_t text, size_t size)
{
    if (text.len <= size) {
        return text;
    }
    while (size > 0 && ((uint8_t)text.ptr[size] & 0xc0) == 0x80) {
        size--;
    }
    return (str_t){text.ptr, size};
}

str_t text_fold(arena_t *arena, str_t text)
{
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    uint8_t *folded = NULL;
    const utf8proc_ssize_t len =
        utf8proc_map((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &folded, options);
    const str_t copy = str_copy(arena, (str_t){(const char *)folded, len > 0 ? (size_t)len : 0});

    free(folded);
    return copy;
}
