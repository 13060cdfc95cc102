/* A progress bar on standard error. It shows only on a terminal. */
#pragma once

#include "base/clock.h"

/* A zeroed one has shown nothing yet. */
typedef struct {
    usec_t shown_at; /* 0 while the line is clear */
} progress_t;

/* `share` runs from 0 to 1, and is negative if it is not known. */
void progress_show(progress_t *progress, double share, uint64_t rows);

/* Makes way for other output. */
void progress_clear(progress_t *progress);
