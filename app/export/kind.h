/* What can be exported: each kind's rows and columns, under the names that import reads. */
#pragma once

#include "base/buf.h"

typedef struct {
    const char *heading; /* Null ends the table */
    const char *value;   /* SQL */

    /* Turns a value that is not null into the cell's text. Without it, the two are the same. */
    void (*format)(buf_t *out, str_t value);

    bool shows_empty; /* an empty text is said outright, where an empty cell would say nothing */
} export_column_t;

typedef struct {
    const char *name; /* on the command line */
    const char *tables;

    /* Rows are paged by this unique key of one or two columns, which never changes for a row. */
    const char *key[2];
    bool key_is_text;

    const char *wanted;   /* SQL: an import would bring the row back as it is */
    const char *unwanted; /* the others, in words */
    const export_column_t *columns;
} export_kind_t;

/* Null if there is none. */
const export_kind_t *export_kind_find(const char *name);
