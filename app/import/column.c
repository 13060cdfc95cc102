#include "import/column.h"

#include <ctype.h>

typedef struct {
    const char *name;
    column_kind_t kind;
    const char *aliases; /* separated by commas */
} column_t;

static const column_t columns[] = {
    {"author", COLUMN_ID, "author_id"},
    {"body", COLUMN_PROSE, ""},
    {"bound_at", COLUMN_PLAIN, "bind_time"},
    {"device_id", COLUMN_ID, ""},
    {"external_id", COLUMN_ID, ""},
    {"followee", COLUMN_ID, "followee_id"},
    {"follower", COLUMN_ID, "follower_id"},
    {"group", COLUMN_ID, "group_id"},
    {"media", COLUMN_FILE, ""},
    {"name", COLUMN_PROSE, ""},
    {"provider", COLUMN_NAME, ""},
    {"push_enabled", COLUMN_PLAIN, "open_push"},
    {"tags", COLUMN_LIST, ""},
    {"title", COLUMN_PROSE, ""},
    {"token", COLUMN_ID, "device_token,push_token"},
    {"user", COLUMN_OWNER, "uid,user_id"},
};

static const column_t *find(const char *name)
{
    static const column_t plain = {"", COLUMN_PLAIN, ""};

    for (size_t i = 0; i < COUNT_OF(columns); i++) {
        if (strcmp(columns[i].name, name) == 0) {
            return &columns[i];
        }
    }
    return &plain;
}

column_kind_t column_kind(const char *field_name)
{
    return find(field_name)->kind;
}

/* The next letter, digit or byte outside ASCII, in lower case, or 0 at the end. */
static int next_letter(str_t *rest)
{
    while (rest->len > 0) {
        const uint8_t byte = (uint8_t)*rest->ptr;

        if (str_take_prefix(rest, "\u00a0") || str_take_prefix(rest, "\ufeff")) {
            continue;
        }
        *rest = (str_t){rest->ptr + 1, rest->len - 1};
        if (isalnum(byte) || byte >= 0x80) {
            return tolower(byte);
        }
    }
    return 0;
}

bool column_names_match(str_t a, str_t b)
{
    for (;;) {
        const int letter = next_letter(&a);

        if (letter != next_letter(&b)) {
            return false;
        }
        if (letter == 0) {
            return true;
        }
    }
}

bool column_is_alias(const char *field_name, str_t heading)
{
    for (str_t rest = str_from(find(field_name)->aliases); rest.len > 0;) {
        if (column_names_match(str_cut(&rest, ','), heading)) {
            return true;
        }
    }
    return false;
}
