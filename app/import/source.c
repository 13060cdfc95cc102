#include "import/source.h"

#include <errno.h>
#include <sys/stat.h>

constexpr size_t WINDOW_SIZE = 2 * SOURCE_AHEAD;

static void close_file(void *file)
{
    fclose(file);
}

static bool cannot_read(task_t *task)
{
    return FAIL(task, PROBLEM_INVALID_FIELD, "cannot be read: %s", strerror(errno));
}

bool source_open(task_t *task, const char *path, source_t *source)
{
    const bool piped = strcmp(path, "-") == 0;
    struct stat status;

    *source = (source_t){.path = path, .file = piped ? stdin : fopen(path, "re"), .text = STR("")};
    if (source->file == nullptr) {
        return cannot_read(task);
    }
    if (!piped) {
        arena_on_reset(&task->arena, close_file, source->file);
    }

    source->size = fstat(fileno(source->file), &status) == 0 ? (uint64_t)status.st_size : 0;
    source->window = arena_alloc(&task->arena, WINDOW_SIZE);
    if (!source_fill(task, source)) {
        return false;
    }
    str_take_prefix(&source->text, "\xef\xbb\xbf");
    return true;
}

bool source_fill(task_t *task, source_t *source)
{
    const size_t kept = source->text.len;

    if (kept >= SOURCE_AHEAD || feof(source->file)) {
        return true;
    }

    /* The last record took the whole window, so what follows is the middle of its line. */
    if (kept == 0 && source->read > 0) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "has a line of over 1 MiB, so the rest is unread");
    }

    memmove(source->window, source->text.ptr, kept);

    const size_t added = fread(source->window + kept, 1, WINDOW_SIZE - kept, source->file);

    source->read += added;
    source->text = (str_t){source->window, kept + added};
    return !ferror(source->file) || cannot_read(task);
}

double source_share_taken(const source_t *source)
{
    return source->size > 0 ? (double)(source->read - source->text.len) / (double)source->size : -1;
}
