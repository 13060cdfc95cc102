#include "store/sql.h"

#include "base/encode.h"

/*
 * A literal is unsigned only above INT64_MAX, as half of all hashes are, and MariaDB uses no index
 * for a list that has both kinds. A bitwise OR makes the others unsigned too.
 */
static void add_ids(buf_t *text, ids_t ids)
{
    uint64_t bits = 0;

    if (ids.count == 0) {
        buf_add_text(text, "NULL");
    }
    for (size_t i = 0; i < ids.count; i++) {
        bits |= ids.at[i];
    }
    for (size_t i = 0; i < ids.count; i++) {
        if (i > 0) {
            buf_add_char(text, ',');
        }
        buf_add_u64(text, ids.at[i]);
        if (bits > INT64_MAX && ids.at[i] <= INT64_MAX) {
            buf_add_text(text, "|0");
        }
    }
}

static void add_arg(buf_t *text, const sql_arg_t *arg)
{
    switch (arg->type) {
    case SQL_ARG_SIGNED:
        buf_add_i64(text, arg->signed_number);
        break;
    case SQL_ARG_UNSIGNED:
        buf_add_u64(text, arg->unsigned_number);
        break;
    case SQL_ARG_BYTES:
        buf_add_text(text, "X'");
        encode_hex(text, arg->bytes);
        buf_add_char(text, '\'');
        break;
    case SQL_ARG_IDS:
        add_ids(text, arg->ids);
        break;
    case SQL_ARG_RAW:
        buf_add(text, arg->bytes);
        break;
    }
}

void sql_add(sql_t *sql, query_t query)
{
    const char *rest = query.format;

    for (size_t i = 0; i < query.count; i++) {
        const char *mark = strchr(rest, '?');

        ENSURE(mark != nullptr);
        buf_add(&sql->text, (str_t){rest, (size_t)(mark - rest)});
        add_arg(&sql->text, &query.args[i]);
        rest = mark + 1;
    }

    ENSURE(strchr(rest, '?') == nullptr);
    buf_add_text(&sql->text, rest);
}

void sql_join(sql_t *sql, const char *separator, query_t query)
{
    if (!sql_is_empty(sql)) {
        buf_add_text(&sql->text, separator);
    }
    sql_add(sql, query);
}
