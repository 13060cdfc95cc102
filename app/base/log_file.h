/*
 * A log file that any number of processes append to. Whichever of them finds it full renames it to
 * NAME.TIME.log and deletes the oldest of those, and the others notice. Every call may block.
 */
#pragma once

#include <limits.h>
#include <sys/stat.h>

#include "base/log_line.h"
#include "base/task.h"

extern const char *const log_channel_names[LOG_CHANNELS];

typedef struct {
    const char *folder; /* borrowed */
    log_channel_t channel;
    int64_t budget; /* bytes, for this file and its rotated ones */
    char path[PATH_MAX];
    int fd;
    struct stat opened;
} log_file_t;

/* `budget` is for all channels together. */
[[nodiscard]] bool log_file_open(task_t *task, log_file_t *file, const char *folder,
                                 log_channel_t channel, int64_t budget);

/* Writes some of the whole lines given, and returns their size. With 0, errno says why. */
size_t log_file_write(log_file_t *file, str_t lines);

void log_file_close(log_file_t *file);

/* The paths of a channel's rotated files, oldest first. Ends in null. */
const char **log_file_list_rotated(arena_t *arena, const char *folder, log_channel_t channel);

/* Whether two results of stat() are of one file. */
static inline bool log_file_is_same(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}
