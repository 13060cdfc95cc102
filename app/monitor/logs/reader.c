#include "monitor/logs/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

constexpr size_t READ_SIZE = 256 * KIB;

/* A writer that has not noticed a rotation yet makes one more write. */
constexpr usec_t LATE_WRITES = 50 * MILLISECOND;

void log_take_lines(buf_t *text, on_line_t *on_line, void *context)
{
    const str_t whole = log_lines_within(buf_str(text), text->len);

    for (str_t rest = whole; rest.len > 0;) {
        const str_t line = str_trim(str_cut(&rest, '\n'));

        if (line.len > 2 && line.ptr[0] == '{' && line.ptr[line.len - 1] == '}') {
            on_line(context, line);
        }
    }

    /* The end of a line that is too long does not look like an object, and so goes too. */
    text->len = text->len - whole.len <= LOG_MAX_LINE ? text->len - whole.len : 0;
    if (text->len > 0) {
        memmove(text->ptr, text->ptr + whole.len, text->len);
    }
}

static const char *live_path(arena_t *arena, const log_reader_t *reader)
{
    return str_printf(arena, "%s/%s.log", reader->folder, log_channel_names[reader->channel]).ptr;
}

static bool read_to_end(task_t *task, log_reader_t *reader)
{
    buf_t *text = &reader->unfinished;
    ssize_t size = 0;

    while (reader->is_open &&
           (size = read(reader->fd, buf_reserve(text, READ_SIZE), READ_SIZE)) > 0) {
        text->len += (size_t)size;
        log_take_lines(text, reader->on_line, reader->context);
    }
    return size == 0 || FAIL(task, PROBLEM_INTERNAL, "cannot read the log in %s: %s",
                             reader->folder, strerror(errno));
}

static void close_file(log_reader_t *reader)
{
    if (reader->is_open) {
        close(reader->fd);
    }
    reader->is_open = false;
    reader->unfinished.len = 0;
}

/* A file that has just been deleted is passed over, and so is a pipe, whose lines are another's. */
static bool open_file(task_t *task, log_reader_t *reader, const char *path)
{
    struct stat status;

    close_file(reader);
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode)) {
        return true;
    }
    reader->fd = open(path, O_RDONLY | O_CLOEXEC);
    reader->is_open = reader->fd >= 0;
    return (reader->is_open ? fstat(reader->fd, &reader->opened) == 0 : errno == ENOENT) ||
           FAIL(task, PROBLEM_FORBIDDEN, "cannot read %s: %s", path, strerror(errno));
}

static bool is_open_file(const log_reader_t *reader, const char *path)
{
    struct stat status;

    return reader->is_open && stat(path, &status) == 0 &&
           log_file_is_same(&status, &reader->opened);
}

static bool is_wanted(const log_reader_t *reader, const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && (status.st_mtim.tv_sec + 1) * SECOND >= reader->since;
}

/* Reads the rotated files that have not had their turn. The first may be the one that is open. */
static bool read_rotated(task_t *task, log_reader_t *reader)
{
    const char **paths = log_file_list_rotated(&task->arena, reader->folder, reader->channel);

    for (const char **path = paths; *path != nullptr; path++) {
        if (strcmp(*path, reader->passed) <= 0) {
            continue;
        }
        snprintf(reader->passed, sizeof(reader->passed), "%s", *path);
        if (is_wanted(reader, *path) &&
            !((is_open_file(reader, *path) || open_file(task, reader, *path)) &&
              read_to_end(task, reader))) {
            return false;
        }
    }
    return true;
}

static bool has_new_rotated(arena_t *arena, const log_reader_t *reader)
{
    const char **path = log_file_list_rotated(arena, reader->folder, reader->channel);

    while (*path != nullptr && strcmp(*path, reader->passed) <= 0) {
        path++;
    }
    return *path != nullptr;
}

/* The live file is next only if nothing was rotated while it was being opened. */
static bool move_to_live(task_t *task, log_reader_t *reader)
{
    do {
        if (!read_rotated(task, reader) ||
            !open_file(task, reader, live_path(&task->arena, reader))) {
            return false;
        }
    } while (has_new_rotated(&task->arena, reader));
    return true;
}

bool log_reader_catch_up(task_t *task, log_reader_t *reader)
{
    if (is_open_file(reader, live_path(&task->arena, reader))) {
        return read_to_end(task, reader);
    }
    if (reader->is_open) {
        clock_sleep(LATE_WRITES);
    }
    return read_to_end(task, reader) && move_to_live(task, reader) && read_to_end(task, reader);
}

bool log_reader_skip(task_t *task, log_reader_t *reader)
{
    const usec_t since = reader->since;

    reader->since = INT64_MAX;

    const bool ok = move_to_live(task, reader);

    reader->since = since;
    if (ok && reader->is_open) {
        lseek(reader->fd, 0, SEEK_END);
    }
    return ok;
}

void log_reader_close(log_reader_t *reader)
{
    close_file(reader);
    buf_free(&reader->unfinished);
}
