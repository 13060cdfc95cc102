/* Loads CSV files, a batch at a time. Bad rows are reported on standard error and left out. */
#pragma once

#include "import/options.h"

typedef struct {
    uint64_t loaded;
    uint64_t bad_rows;
    size_t bad_files; /* each is reported, and the others are still loaded */
} import_counts_t;

/* Batches that were written before a failure stay. */
[[nodiscard]] bool import_files(task_t *task, const import_options_t *options, char *const *paths,
                                size_t count, import_counts_t *counts);
