/* The stack's folder. It becomes the working directory, so that other paths are short and plain. */
#pragma once

#include "base/task.h"

typedef struct {
    const char *path;    /* absolute */
    const char *sockets; /* names run/ from anywhere, and is short enough for a socket's address */
} folder_t;

/* Creates the folder if need be, enters it, and locks it for as long as this process lives. */
[[nodiscard]] bool folder_enter(task_t *task, const char *path, folder_t *folder);

[[nodiscard]] bool folder_make(task_t *task, const char *path);

/* Replaces a file in one step, readable by its owner alone. */
[[nodiscard]] bool folder_write(task_t *task, const char *path, str_t contents);

/* The last `limit` bytes of a file. One that cannot be read is empty. */
str_t folder_read(arena_t *arena, const char *path, size_t limit);

bool folder_has(const char *path);
