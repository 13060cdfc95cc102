/* Bytes with a length. A str_t borrows its bytes and need not end in NUL. */
#pragma once

#include <string.h>

#include "base/arena.h"

typedef struct {
    const char *ptr;
    size_t len;
} str_t;

#define STR(literal) ((str_t){"" literal, sizeof(literal) - 1})

/* The bytes of a variable, array or struct. */
#define STR_OF(object) ((str_t){(const char *)&(object), sizeof(object)})

/* The two arguments that "%.*s" takes. */
#define STR_ARG(text) (int)(text).len, ((text).ptr != nullptr ? (text).ptr : "")

/* Null gives the empty string. */
static inline str_t str_from(const char *text)
{
    return (str_t){text, text != nullptr ? strlen(text) : 0};
}

static inline bool str_equal(str_t a, str_t b)
{
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(str_t text, const char *other)
{
    return str_equal(text, str_from(other));
}

/* Compares without regard to ASCII letter case. */
bool str_is_any_case(str_t text, const char *other);

/* Orders by bytes, like memcmp(). */
int str_compare(str_t a, str_t b);

bool str_contains(str_t text, str_t part);

/* Removes `prefix` from `*text` and returns true, if it is there. */
bool str_take_prefix(str_t *text, const char *prefix);

/* Returns what comes before the first `separator` (all, if there is none) and leaves the rest. */
str_t str_cut(str_t *rest, char separator);

/* The same for a file that a person saved, whose lines end in LF, CR LF or CR. */
str_t str_cut_line(str_t *rest);

/* Strips ASCII white space from both ends. */
str_t str_trim(str_t text);

/* Decimal digits only, with a leading minus for the signed form. False on overflow. */
bool str_to_u64(str_t text, uint64_t *number);
bool str_to_i64(str_t text, int64_t *number);

/* The place of `text` in a null-terminated list, or -1. */
int str_index(str_t text, const char *const *choices);

/* The results of these two end in NUL, so `.ptr` is a C string as well. */
str_t str_copy(arena_t *arena, str_t text);
PRINTF_LIKE(2)
str_t str_printf(arena_t *arena, const char *format, ...);

/* A fast hash for tables and checksums. It is no defence against forgery. */
uint64_t str_hash(str_t bytes, uint64_t seed);
