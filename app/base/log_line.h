/* Log lines as text. */
#pragma once

#include "base/str.h"

typedef enum {
    LOG_ACCESS,
    LOG_ERRORS, /* and notices */
    LOG_CHANNELS,
} log_channel_t;

/* No line of ours comes near this. */
constexpr size_t LOG_MAX_LINE = 64 * KIB;

/* The whole lines at the start of `text` that fit in `size` bytes. */
str_t log_lines_within(str_t text, size_t size);

/* The same, but at least one line. */
str_t log_lines_piece(str_t lines, size_t size);

uint64_t log_lines_count(str_t lines);

/*
 * The part of a line in which members are looked for. Only `params` nests, and it comes last, so
 * there a quoted name can be nothing but a key. That is many times faster than parsing.
 */
str_t log_line_head(str_t line);

/* The key to look for. */
#define LOG_KEY(name) STR("\"" name "\":")

/* A string without its quotes but still escaped, or a number. Empty if absent or null. */
str_t log_line_member(str_t head, str_t key);

log_channel_t log_line_channel(str_t line);
