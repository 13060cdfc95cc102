/* Proves the redundant columns against their sources while the system runs, and mends them. */
#pragma once

#include "base/task.h"

typedef struct {
    const char *table;
    const char *column;
    uint64_t id;
    int64_t stored;
    int64_t right;
} discrepancy_t;

typedef struct {
    bool repair;
    void (*on_discrepancy)(const discrepancy_t *found);
    uint64_t rows_checked;
    uint64_t discrepancies;
} check_run_t;

[[nodiscard]] bool check_all(task_t *task, check_run_t *run);
