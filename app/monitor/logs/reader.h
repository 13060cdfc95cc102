/* Reads a log across its rotated files, oldest first, also while it is written and rotated. */
#pragma once

#include "base/log_file.h"

/* Gets one line, without its line feed. */
typedef void on_line_t(void *context, str_t line);

/* Set the first five members and leave the rest zero. */
typedef struct {
    const char *folder;
    log_channel_t channel;
    usec_t since; /* files that were last written before this are passed over */
    on_line_t *on_line;
    void *context;

    bool is_open;
    int fd;
    struct stat opened;
    char passed[PATH_MAX]; /* the latest rotated file that has had its turn */
    buf_t unfinished;      /* the start of a line */
} log_reader_t;

/* Hands over the lines that have come since the last call. */
[[nodiscard]] bool log_reader_catch_up(task_t *task, log_reader_t *reader);

/* Passes over all that is there now. */
[[nodiscard]] bool log_reader_skip(task_t *task, log_reader_t *reader);

void log_reader_close(log_reader_t *reader);

/* Hands over the whole lines in `text` that look like JSON objects, and leaves only the rest. */
void log_take_lines(buf_t *text, on_line_t *on_line, void *context);
