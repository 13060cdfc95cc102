#include "base/text.h"

#include <stdlib.h>
#include <utf8proc.h>

#include "base/buf.h"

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

/* Normalising a run of marks takes time in its square, so text is folded in pieces. */
constexpr int PIECE_SIZE = 128;

/* A piece ends before a character that cannot combine with the last, if one is near. */
static size_t piece_size(str_t text)
{
    size_t size = text_truncate(text, PIECE_SIZE).len;

    while (size < text.len && size < 2 * PIECE_SIZE) {
        utf8proc_int32_t character = 0;
        const utf8proc_ssize_t taken = utf8proc_iterate(
            (const uint8_t *)text.ptr + size, (utf8proc_ssize_t)(text.len - size), &character);
        const int boundary =
            taken > 0 ? utf8proc_get_property(character)->boundclass : UTF8PROC_BOUNDCLASS_OTHER;

        if (boundary != UTF8PROC_BOUNDCLASS_EXTEND && boundary != UTF8PROC_BOUNDCLASS_V &&
            boundary != UTF8PROC_BOUNDCLASS_T) {
            break;
        }
        size += (size_t)taken;
    }
    return MAX(size, 1);
}

str_t text_fold(arena_t *arena, str_t text)
{
    const utf8proc_option_t options =
        UTF8PROC_STABLE | UTF8PROC_COMPOSE | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    buf_t whole = {.arena = arena};

    while (text.len > 0) {
        const size_t size = piece_size(text);
        uint8_t *folded = nullptr;
        const utf8proc_ssize_t len =
            utf8proc_map((const uint8_t *)text.ptr, (utf8proc_ssize_t)size, &folded, options);

        buf_add(&whole, (str_t){(const char *)folded, (size_t)MAX(len, 0)});
        free(folded);
        text = (str_t){text.ptr + size, text.len - size};
    }
    return (str_t){buf_text(&whole), whole.len};
}

/* Letters, marks and digits, but for those from Thai to Khmer and from CJK radicals on. */
static bool is_spaced_letter(str_t text, size_t at)
{
    utf8proc_int32_t character = 0;

    utf8proc_iterate((const uint8_t *)text.ptr + at, (utf8proc_ssize_t)(text.len - at), &character);

    const utf8proc_category_t category = utf8proc_category(character);
    const bool spaced = character < 0x0e00 || (character >= 0x10a0 && character < 0x1100) ||
                        (character >= 0x1800 && character < 0x2e80);

    return spaced && category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

bool text_is_word_edge(str_t text, size_t at)
{
    if (at == 0 || at == text.len) {
        return true;
    }
    return text_truncate(text, at).len == at &&
           !(is_spaced_letter(text, at) && is_spaced_letter(text, text_truncate(text, at - 1).len));
}

bool text_is_blank(str_t text)
{
    while (text.len > 0) {
        utf8proc_int32_t character = 0;
        const utf8proc_ssize_t size =
            utf8proc_iterate((const uint8_t *)text.ptr, (utf8proc_ssize_t)text.len, &character);
        const utf8proc_property_t *property = utf8proc_get_property(character);
        const bool is_space_or_control = property->category >= UTF8PROC_CATEGORY_ZS &&
                                         property->category <= UTF8PROC_CATEGORY_CF;

        if (size <= 0 || !(is_space_or_control || property->ignorable)) {
            return false;
        }
        text = (str_t){text.ptr + size, text.len - (size_t)size};
    }
    return true;
}
