#include "base/log_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

constexpr int ERROR_SHARE =
    8;                    /* errors get one part in so many, which no flood of requests can take */
constexpr int FILES = 16; /* that a channel's budget is split into */
constexpr int PIECES = 8; /* at least so many writes fill a file, so it overshoots little */

constexpr size_t MAX_PIECE = 256 * KIB;

const char *const log_channel_names[] = {[LOG_ACCESS] = "access", [LOG_ERRORS] = "error"};

/* Opening must not wait for the reader of a pipe, though writing may. */
static bool reopen(log_file_t *file)
{
    log_file_close(file);
    file->fd = open(file->path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0640);
    return file->fd >= 0 && fcntl(file->fd, F_SETFL, O_APPEND) == 0 &&
           fstat(file->fd, &file->opened) == 0;
}

bool log_file_open(task_t *task, log_file_t *file, const char *folder, log_channel_t channel,
                   int64_t budget)
{
    const int64_t for_errors = budget / ERROR_SHARE;

    *file = (log_file_t){.folder = folder,
                         .channel = channel,
                         .budget = channel == LOG_ERRORS ? for_errors : budget - for_errors,
                         .fd = -1};
    snprintf(file->path, sizeof(file->path), "%s/%s.log", folder, log_channel_names[channel]);

    /* A full disk and a pipe without a reader may pass, and are no reason not to serve. */
    return reopen(file) || errno == ENOSPC || errno == EDQUOT || errno == ENXIO ||
           FAIL(task, PROBLEM_INTERNAL, "cannot write %s: %s", file->path, strerror(errno));
}

void log_file_close(log_file_t *file)
{
    if (file->fd >= 0) {
        close(file->fd);
        file->fd = -1;
    }
}

const char **log_file_list_rotated(arena_t *arena, const char *folder, log_channel_t channel)
{
    const char *pattern = str_printf(arena, "%s.[0-9]*Z.log", log_channel_names[channel]).ptr;
    struct dirent **entries = nullptr;
    const int count = scandir(folder, &entries, nullptr, alphasort);
    const char **paths = ARENA_NEW(arena, const char *, (size_t)MAX(count, 0) + 1);
    size_t found = 0;

    for (int i = 0; i < count; i++) {
        if (fnmatch(pattern, entries[i]->d_name, 0) == 0) {
            paths[found++] = str_printf(arena, "%s/%s", folder, entries[i]->d_name).ptr;
        }
        free(entries[i]);
    }
    free(entries);
    return paths;
}

static int64_t size_of(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 ? status.st_size : 0;
}

/* It leaves room for the live file, and as much again for writes that race with its rotation. */
static void delete_oldest(arena_t *arena, const log_file_t *file)
{
    const char **paths = log_file_list_rotated(arena, file->folder, file->channel);
    int64_t excess = 2 * (file->budget / FILES) - file->budget;

    for (const char **path = paths; *path != nullptr; path++) {
        excess += size_of(*path);
    }
    for (const char **path = paths; *path != nullptr && excess > 0; path++) {
        excess -= size_of(*path);
        unlink(*path);
    }
}

static const char *rotated_path(arena_t *arena, const log_file_t *file)
{
    const struct timespec now = clock_timespec(clock_now());
    char stamp[sizeof("20000101T000000")];
    struct tm fields;

    strftime(stamp, sizeof(stamp), "%Y%m%dT%H%M%S", gmtime_r(&now.tv_sec, &fields));
    return str_printf(arena, "%s/%s.%s.%06ldZ.log", file->folder, log_channel_names[file->channel],
                      stamp, now.tv_nsec / 1000)
        .ptr;
}

static bool is_current(const log_file_t *file, struct stat *status)
{
    return file->fd >= 0 && stat(file->path, status) == 0 &&
           log_file_is_same(status, &file->opened);
}

/* The lock is on the full file itself, and whoever fails to get it has nothing to do. */
static void rotate(log_file_t *file)
{
    arena_t arena = {};
    struct stat status;

    if (flock(file->fd, LOCK_EX | LOCK_NB) == 0 && is_current(file, &status) &&
        rename(file->path, rotated_path(&arena, file)) == 0) {
        delete_oldest(&arena, file);
    }
    flock(file->fd, LOCK_UN);
    arena_free(&arena);
}

/*
 * A full disk can cut a line short, and the next line would join the stump. Blanks in its place
 * need no room, cannot harm what another process has added since, and are nothing to JSON.
 */
static void blank_stump(const log_file_t *file, size_t size)
{
    const off_t end = lseek(file->fd, 0, SEEK_CUR);
    char *blanks = memset(heap_resize(nullptr, size), ' ', size);

    if (fcntl(file->fd, F_SETFL, 0) == 0) {
        [[maybe_unused]] const ssize_t written = pwrite(file->fd, blanks, size, end - (off_t)size);

        fcntl(file->fd, F_SETFL, O_APPEND);
    }
    free(blanks);
}

/* One write() with O_APPEND never mixes with another process's. */
static size_t append(const log_file_t *file, str_t piece)
{
    const ssize_t written = write(file->fd, piece.ptr, piece.len);
    const size_t whole = log_lines_within(piece, (size_t)MAX(written, 0)).len;

    if (written > (ssize_t)whole) {
        blank_stump(file, (size_t)written - whole);
        errno = ENOSPC;
    }
    return whole;
}

/* A pipe or terminal does mix large writes, so its writers take turns. */
static size_t append_to_stream(const log_file_t *file, str_t piece)
{
    size_t done = 0;

    flock(file->fd, LOCK_EX);
    for (ssize_t written = 1; written > 0 && done < piece.len; done += (size_t)MAX(written, 0)) {
        written = write(file->fd, piece.ptr + done, piece.len - done);
    }
    flock(file->fd, LOCK_UN);
    return log_lines_within(piece, done).len;
}

size_t log_file_write(log_file_t *file, str_t lines)
{
    const int64_t limit = file->budget / FILES;
    const str_t piece = log_lines_piece(lines, MIN((size_t)limit / PIECES, MAX_PIECE));
    struct stat status;
    bool current = is_current(file, &status);

    if (current && S_ISREG(status.st_mode) && status.st_size >= limit) {
        rotate(file);
        current = false;
    }
    if (!current && !reopen(file)) {
        return 0;
    }
    return S_ISREG(file->opened.st_mode) ? append(file, piece) : append_to_stream(file, piece);
}
