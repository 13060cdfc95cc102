/* Unicode text, through utf8proc. */
#pragma once

#include "base/str.h"

/* The number of characters, or -1 if `text` is not valid UTF-8. */
ptrdiff_t text_length(str_t text);

/* The bytes of the first character of a non-empty `text`, or 0 if they are not valid UTF-8. */
size_t text_first_size(str_t text);

/* The longest start of `text` that fits `size` bytes and splits no character. */
str_t text_truncate(str_t text, size_t size);

/* The form in which text is compared: case folded, NFKC, without invisible characters. */
str_t text_fold(arena_t *arena, str_t text);

/* Whether a word can start or end at byte `at`: in scripts without spaces, at any character. */
bool text_is_word_edge(str_t text, size_t at);

/* Whether it has nothing but spaces, controls and invisible characters. */
bool text_is_blank(str_t text);
