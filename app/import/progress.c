#include "import/progress.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

constexpr usec_t INTERVAL = 100 * MILLISECOND;
#define CLEAR_LINE "\r\033[K"

static const char bar[] = "##############################";

void progress_show(progress_t *progress, double share, uint64_t rows)
{
    const int width = (int)strlen(bar);

    if (clock_steady() < progress->shown_at + INTERVAL || !isatty(STDERR_FILENO)) {
        return;
    }

    progress->shown_at = clock_steady();
    if (share < 0) {
        fprintf(stderr, CLEAR_LINE "%" PRIu64 " rows", rows);
    } else {
        fprintf(stderr, CLEAR_LINE "[%-*.*s] %3.0f%%  %" PRIu64 " rows", width,
                (int)(share * width), bar, share * 100, rows);
    }
}

void progress_clear(progress_t *progress)
{
    if (progress->shown_at != 0) {
        fputs(CLEAR_LINE, stderr);
        progress->shown_at = 0;
    }
}
