/* Writes the rows of one kind as CSV, a page at a time, from the analytics route. */
#pragma once

#include <stdio.h>

#include "base/task.h"
#include "export/kind.h"

typedef struct {
    uint64_t written;
    uint64_t left_out;
} export_counts_t;

/* The rows are no snapshot, but each that exists from start to end is met exactly once. */
[[nodiscard]] bool export_write(task_t *task, const export_kind_t *kind, FILE *out,
                                export_counts_t *counts);

/* The same into a file that only its owner can read, and that gets its name once it is whole. */
[[nodiscard]] bool export_save(task_t *task, const export_kind_t *kind, const char *path,
                               export_counts_t *counts);
