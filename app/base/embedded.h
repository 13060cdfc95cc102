/* Files of the source tree that the build puts into the binary. */
#pragma once

#include "base/str.h"

typedef struct {
    const char *path; /* from the top of the tree; null ends the table */
    str_t contents;   /* followed by a NUL */
} embedded_file_t;

/* Sorted by path. */
extern const embedded_file_t embedded_files[];
