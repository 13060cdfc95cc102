/* What is being imported, and what the user has said about the files. */
#pragma once

#include "entity/bulk.h"
#include "import/date.h"

enum {
    IMPORT_MAX_FIELDS = 32
};

typedef struct {
    const char *name; /* on the command line */
    const shape_t *shape;
    bool (*put)(task_t *task, const void *rows, size_t count, row_fault_t *faults);
} import_kind_t;

/* The arrays follow the order of the shape's fields. An empty text says nothing. */
typedef struct {
    const import_kind_t *kind;
    str_t headings[IMPORT_MAX_FIELDS];  /* where a column is spelled otherwise */
    str_t fallbacks[IMPORT_MAX_FIELDS]; /* for a missing column or an empty cell */
    date_order_t dates;
} import_options_t;
