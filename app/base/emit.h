/*
 * Writes JSON straight into a buffer, for replies, cache records and log lines.
 *
 * `key` is a name from the source code, and is not escaped; pass null inside an array or at the
 * top. Commas are put in by looking at the last byte written, so there is no writer state.
 */
#pragma once

#include "base/clock.h"

/* Starts a member or element whose value the caller appends. */
static inline void emit_key(buf_t *out, const char *key)
{
    const char last = out->len > 0 ? out->ptr[out->len - 1] : '\n';

    if (last != '{' && last != '[' && last != ':' && last != '\n') {
        buf_add_char(out, ',');
    }
    if (key != nullptr) {
        buf_add_char(out, '"');
        buf_add_text(out, key);
        buf_add(out, STR("\":"));
    }
}

/* Starts a member whose name is data, and so is escaped. Give its value with a null key. */
void emit_data_key(buf_t *out, str_t key);

/* `bracket` is '{' or '[' to open, and '}' or ']' to close. */
static inline void emit_open(buf_t *out, const char *key, char bracket)
{
    emit_key(out, key);
    buf_add_char(out, bracket);
}

static inline void emit_close(buf_t *out, char bracket)
{
    buf_add_char(out, bracket);
}

/* `json` is already JSON: a value or, with a null key inside an object, a run of members. */
static inline void emit_raw(buf_t *out, const char *key, str_t json)
{
    emit_key(out, key);
    buf_add(out, json);
}

static inline void emit_bool(buf_t *out, const char *key, bool flag)
{
    emit_raw(out, key, flag ? STR("true") : STR("false"));
}

static inline void emit_null(buf_t *out, const char *key)
{
    emit_raw(out, key, STR("null"));
}

static inline void emit_int(buf_t *out, const char *key, int64_t number)
{
    emit_key(out, key);
    buf_add_i64(out, number);
}

/* Bytes that are not valid UTF-8 come out as U+FFFD. */
void emit_str(buf_t *out, const char *key, str_t text);

static inline void emit_text(buf_t *out, const char *key, const char *text)
{
    emit_str(out, key, str_from(text));
}

/* These three write null for an empty string, id 0 and time 0. An id is written as a string. */
void emit_str_or_null(buf_t *out, const char *key, str_t text);
void emit_id(buf_t *out, const char *key, uint64_t id);
void emit_time(buf_t *out, const char *key, usec_t time);
