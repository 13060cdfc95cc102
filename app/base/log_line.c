#include "base/log_line.h"

str_t log_lines_within(str_t text, size_t size)
{
    const char *last = text.len > 0 ? memrchr(text.ptr, '\n', MIN(text.len, size)) : nullptr;

    return (str_t){text.ptr, last != nullptr ? (size_t)(last + 1 - text.ptr) : 0};
}

str_t log_lines_piece(str_t lines, size_t size)
{
    str_t rest = lines;

    return log_lines_within(lines, MAX(size, str_cut(&rest, '\n').len + 1));
}

uint64_t log_lines_count(str_t lines)
{
    uint64_t count = 0;

    for (; lines.len > 0; count++) {
        str_cut(&lines, '\n');
    }
    return count;
}

str_t log_line_head(str_t line)
{
    const str_t key = LOG_KEY("params");
    const char *params = memmem(line.ptr, line.len, key.ptr, key.len);

    return (str_t){line.ptr, params != nullptr ? (size_t)(params - line.ptr) : line.len};
}

str_t log_line_member(str_t head, str_t key)
{
    const char *found = memmem(head.ptr, head.len, key.ptr, key.len);

    if (found == nullptr) {
        return STR("");
    }

    str_t rest = {found + key.len, (size_t)(head.ptr + head.len - found) - key.len};
    size_t len = 0;

    if (str_take_prefix(&rest, "\"")) {
        while (len < rest.len && rest.ptr[len] != '"') {
            len += rest.ptr[len] == '\\' ? 2 : 1;
        }
    } else {
        while (len < rest.len && rest.ptr[len] >= '0' && rest.ptr[len] <= '9') {
            len++;
        }
    }
    return (str_t){rest.ptr, MIN(len, rest.len)};
}

log_channel_t log_line_channel(str_t line)
{
    return log_line_member(log_line_head(line), LOG_KEY("level")).len > 0 ? LOG_ERRORS : LOG_ACCESS;
}
