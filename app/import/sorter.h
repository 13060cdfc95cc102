/* Sorts any number of lines by their bytes, through sort(1), which spills to TMPDIR. */
#pragma once

#include "base/task.h"

typedef struct sorter sorter_t;

/* It lives until the task is reset. Null on failure. */
sorter_t *sorter_open(task_t *task);

/* `lines` are whole, each with its line feed. */
[[nodiscard]] bool sorter_add(task_t *task, sorter_t *sorter, str_t lines);

/*
 * The first call ends the adding. `line` has no line feed, lasts until the next call, and is empty
 * after the last one.
 */
[[nodiscard]] bool sorter_next(task_t *task, sorter_t *sorter, str_t *line);
