/* A window that moves over a file or a pipe, so that memory does not grow with its size. */
#pragma once

#include <stdio.h>

#include "base/task.h"

constexpr size_t SOURCE_AHEAD = 3 * MIB;

typedef struct {
    const char *path;
    FILE *file;
    uint64_t size; /* 0 if it is not known */
    uint64_t read; /* bytes that have entered the window */
    char *window;
    str_t text; /* the part of the window that the caller has not taken yet */
} source_t;

/* `-` is standard input. The file stays open until the task's arena is reset. */
[[nodiscard]] bool source_open(task_t *task, const char *path, source_t *source);

/* Makes `text` hold SOURCE_AHEAD bytes or more, or else all that is left of the file. */
[[nodiscard]] bool source_fill(task_t *task, source_t *source);

/* How much of the file has been taken, from 0 to 1, or -1 if its size is not known. */
double source_share_taken(const source_t *source);
