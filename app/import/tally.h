/* What became of an import's rows. Those at fault are reported on standard error. */
#pragma once

#include "import/options.h"
#include "import/progress.h"

typedef struct {
    const shape_t *shape;
    uint64_t loaded;
    uint64_t bad;
    progress_t progress;
} import_tally_t;

/* A file, as reports name it. */
typedef struct {
    const char *path;
    str_t headings[IMPORT_MAX_FIELDS]; /* as it spells them, in the order of the shape's fields */
} origin_t;

void import_tally_row(import_tally_t *tally, const origin_t *origin, uint64_t line,
                      row_fault_t fault);
