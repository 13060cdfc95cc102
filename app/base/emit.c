#include "base/emit.h"

#include "base/text.h"

/* The size of the character at the start of `text` if it needs no escape, else 0. */
static size_t plain_size(str_t text)
{
    const uint8_t byte = (uint8_t)text.ptr[0];

    if (byte >= 0x80) {
        return text_first_size(text);
    }
    return byte >= ' ' && byte != '"' && byte != '\\';
}

static void add_escape(buf_t *out, uint8_t byte)
{
    switch (byte) {
    case '"':
    case '\\':
        buf_add_char(out, '\\');
        buf_add_char(out, (char)byte);
        break;
    case '\n':
        buf_add(out, STR("\\n"));
        break;
    default:
        buf_printf(out, "\\u%04x", byte < 0x80 ? byte : 0xfffd);
    }
}

void emit_str(buf_t *out, const char *key, str_t text)
{
    size_t run_start = 0;
    size_t at = 0;

    emit_open(out, key, '"');
    while (at < text.len) {
        const size_t size = plain_size((str_t){text.ptr + at, text.len - at});

        if (size == 0) {
            buf_add(out, (str_t){text.ptr + run_start, at - run_start});
            add_escape(out, (uint8_t)text.ptr[at]);
            run_start = at + 1;
        }
        at += MAX(size, 1);
    }
    if (run_start < at) {
        buf_add(out, (str_t){text.ptr + run_start, at - run_start});
    }
    emit_close(out, '"');
}

void emit_data_key(buf_t *out, str_t key)
{
    emit_str(out, nullptr, key);
    buf_add_char(out, ':');
}

void emit_str_or_null(buf_t *out, const char *key, str_t text)
{
    if (text.len == 0) {
        emit_null(out, key);
        return;
    }
    emit_str(out, key, text);
}

void emit_id(buf_t *out, const char *key, uint64_t id)
{
    if (id == 0) {
        emit_null(out, key);
        return;
    }
    emit_open(out, key, '"');
    buf_add_u64(out, id);
    emit_close(out, '"');
}

void emit_time(buf_t *out, const char *key, usec_t time)
{
    if (time == 0) {
        emit_null(out, key);
        return;
    }
    emit_open(out, key, '"');
    clock_format(out, time);
    emit_close(out, '"');
}
