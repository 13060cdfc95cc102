/*
 * Builds SQL text. Each `?` takes the next argument, written according to its C type:
 *
 *   integers, enums, bool   a number
 *   str_t, const char *     a hex literal, which no quote, charset or sql_mode can turn into SQL
 *   ids_t                   numbers separated by commas, for IN (?); NULL when empty
 *   sql_t *                 a fragment built earlier, as it is
 *   sql_raw("name")         text from the source code, as it is
 *
 * For example: db_select(task, &rows, SQL("SELECT name FROM users WHERE id IN (?)", ids)).
 */
#pragma once

#include "base/buf.h"
#include "base/ids.h"

/* For a list with no bound. Beyond 32,000 values MariaDB gives up on the index, and scans. */
constexpr int SQL_IDS_A_STATEMENT = 10000;

/* The ids for one statement, from a place that is a multiple of that. */
static inline ids_t sql_ids_from(ids_t ids, size_t first)
{
    return (ids_t){.at = ids.at + first, .count = MIN(ids.count - first, SQL_IDS_A_STATEMENT)};
}

/* SQL that is safe to run. Start one with sql_new(), and add to it only through this header. */
typedef struct {
    buf_t text;
} sql_t;

typedef struct {
    enum {
        SQL_ARG_SIGNED,
        SQL_ARG_UNSIGNED,
        SQL_ARG_BYTES,
        SQL_ARG_IDS,
        SQL_ARG_RAW,
    } type;
    union {
        int64_t signed_number;
        uint64_t unsigned_number;
        str_t bytes;
        ids_t ids;
    };
} sql_arg_t;

/* A format and its arguments. It borrows them until the end of the enclosing block. */
typedef struct {
    const char *format;
    const sql_arg_t *args;
    size_t count;
} query_t;

static inline sql_t sql_new(arena_t *arena)
{
    return (sql_t){.text = {.arena = arena}};
}

static inline bool sql_is_empty(const sql_t *sql)
{
    return sql->text.len == 0;
}

void sql_add(sql_t *sql, query_t query);

/* Adds `separator` first unless `sql` is empty: for lists of rows, assignments or conditions. */
void sql_join(sql_t *sql, const char *separator, query_t query);

static inline sql_arg_t sql_signed(int64_t number)
{
    return (sql_arg_t){.type = SQL_ARG_SIGNED, .signed_number = number};
}

static inline sql_arg_t sql_unsigned(uint64_t number)
{
    return (sql_arg_t){.type = SQL_ARG_UNSIGNED, .unsigned_number = number};
}

static inline sql_arg_t sql_bytes(str_t bytes)
{
    return (sql_arg_t){.type = SQL_ARG_BYTES, .bytes = bytes};
}

static inline sql_arg_t sql_text(const char *text)
{
    return sql_bytes(str_from(text));
}

static inline sql_arg_t sql_ids(ids_t ids)
{
    return (sql_arg_t){.type = SQL_ARG_IDS, .ids = ids};
}

static inline sql_arg_t sql_fragment(const sql_t *sql)
{
    return (sql_arg_t){.type = SQL_ARG_RAW, .bytes = buf_str(&sql->text)};
}

static inline sql_arg_t sql_raw(const char *trusted)
{
    return (sql_arg_t){.type = SQL_ARG_RAW, .bytes = str_from(trusted)};
}

static inline sql_arg_t sql_same(sql_arg_t arg)
{
    return arg;
}

/* NULL for the empty string, which a unique key then passes over. */
static inline sql_arg_t sql_or_null(str_t bytes)
{
    return bytes.len > 0 ? sql_bytes(bytes) : sql_raw("NULL");
}

/* clang-format off */
#define SQL_ARG(x) _Generic((x), \
    bool: sql_unsigned, uint8_t: sql_unsigned, uint16_t: sql_unsigned, \
    uint32_t: sql_unsigned, uint64_t: sql_unsigned, \
    int8_t: sql_signed, int16_t: sql_signed, int32_t: sql_signed, int64_t: sql_signed, \
    str_t: sql_bytes, const char *: sql_text, char *: sql_text, ids_t: sql_ids, \
    sql_t *: sql_fragment, const sql_t *: sql_fragment, sql_arg_t: sql_same)(x)

#define SQL_ARGS_1(x) SQL_ARG(x)
#define SQL_ARGS_2(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_1(__VA_ARGS__))
#define SQL_ARGS_3(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_2(__VA_ARGS__))
#define SQL_ARGS_4(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_3(__VA_ARGS__))
#define SQL_ARGS_5(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_4(__VA_ARGS__))
#define SQL_ARGS_6(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_5(__VA_ARGS__))
#define SQL_ARGS_7(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_6(__VA_ARGS__))
#define SQL_ARGS_8(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_7(__VA_ARGS__))
#define SQL_ARGS_9(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_8(__VA_ARGS__))
#define SQL_ARGS_10(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_9(__VA_ARGS__))
#define SQL_ARGS_11(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_10(__VA_ARGS__))
#define SQL_ARGS_12(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_11(__VA_ARGS__))
#define SQL_ARGS_13(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_12(__VA_ARGS__))
#define SQL_ARGS_14(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_13(__VA_ARGS__))
#define SQL_ARGS_15(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_14(__VA_ARGS__))
#define SQL_ARGS_16(x, ...) SQL_ARG(x) __VA_OPT__(, SQL_ARGS_15(__VA_ARGS__))

/* The format must be a literal, and takes up to 16 arguments. */
#define SQL(literal, ...) ((query_t){.format = "" literal __VA_OPT__(, \
    .args = (const sql_arg_t[]){SQL_ARGS_16(__VA_ARGS__)}, \
    .count = COUNT_OF(((const sql_arg_t[]){SQL_ARGS_16(__VA_ARGS__)})))})
/* clang-format on */
