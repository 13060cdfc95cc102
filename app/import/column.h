/* What the importer knows of a column beyond its field: its other names, and what it holds. */
#pragma once

#include "base/str.h"

typedef enum {
    COLUMN_PLAIN,
    COLUMN_ID,    /* a spreadsheet may have taken it for a number, and spoiled it */
    COLUMN_OWNER, /* such an id, where an empty cell takes the owner away */
    COLUMN_PROSE, /* the word null is text here */
    COLUMN_FILE,  /* a path, which starts at the folder of the file that names it */
    COLUMN_NAME,  /* a name from the settings, in whatever letter case */
    COLUMN_LIST,
} column_kind_t;

column_kind_t column_kind(const char *field_name);

static inline bool column_holds_id(column_kind_t kind)
{
    return kind == COLUMN_ID || kind == COLUMN_OWNER;
}

/* Whether the cell is how a database dump says null. */
static inline bool column_is_null(column_kind_t kind, str_t cell)
{
    return str_is(cell, "\\N") || (kind != COLUMN_PROSE && str_is(cell, "NULL"));
}

/* Compares without regard to letter case, spaces and punctuation: `Device ID` is `device_id`. */
bool column_names_match(str_t a, str_t b);

/* Whether `heading` is another usual name of this field. */
bool column_is_alias(const char *field_name, str_t heading);
