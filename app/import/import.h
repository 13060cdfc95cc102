/* Loads one CSV file, a batch at a time. Bad rows are reported on standard error and left out. */
#pragma once

#include "import/options.h"

typedef struct {
    uint64_t loaded;
    uint64_t bad;
} import_counts_t;

/*
 * Adds to `counts`. PROBLEM_INVALID_FIELD means that the file is at fault, and its detail goes on
 * from the file's name. Batches that were written before a failure stay.
 */
MUST_CHECK bool import_file(task_t *task, const import_options_t *options, const char *path,
                            import_counts_t *counts);
