/* What is being imported, and what the user has said about the files. */
#pragma once

#include "entity/bulk.h"
#include "import/date.h"

constexpr int IMPORT_MAX_FIELDS = 32;
constexpr int IMPORT_BATCH_ROWS = 1000; /* one transaction, which must stay small on every engine */

typedef struct {
    const char *name; /* on the command line */
    const shape_t *shape;
    bool (*put)(task_t *task, const void *rows, size_t count, row_fault_t *faults);

    /* For a kind that is replayed (see replay.h): its time field, and what comes before `put`. */
    const char *ordered_by;
    bool (*prepare)(task_t *task, void *rows, size_t count);
} import_kind_t;

/* The arrays follow the order of the shape's fields. An empty text says nothing. */
typedef struct {
    const import_kind_t *kind;
    str_t headings[IMPORT_MAX_FIELDS];  /* where a column is spelled otherwise */
    str_t fallbacks[IMPORT_MAX_FIELDS]; /* for a missing column or an empty cell */
    date_order_t dates;
} import_options_t;
