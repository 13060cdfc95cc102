#include "base/file.h"

#include <errno.h>
#include <glib.h>
#include <stdio.h>
#include <sys/stat.h>

bool file_read(task_t *task, const char *path, size_t most, str_t *contents)
{
    FILE *file = fopen(path, "re");
    buf_t bytes = {.arena = &task->arena};
    struct stat status;

    if (file == nullptr) {
        return FAIL(task, PROBLEM_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
    }

    /* In an arena, a buffer that grows keeps all its smaller selves. */
    if (fstat(fileno(file), &status) == 0) {
        buf_reserve(&bytes, MIN((size_t)status.st_size, most) + BUFSIZ);
    }
    while (bytes.len <= most && !feof(file) && !ferror(file)) {
        bytes.len += fread(buf_reserve(&bytes, BUFSIZ), 1, BUFSIZ, file);
    }

    const int error = ferror(file) ? errno : bytes.len > most ? EFBIG : 0;

    fclose(file);
    *contents = (str_t){buf_text(&bytes), bytes.len};
    return error == 0 ||
           FAIL(task, PROBLEM_INVALID_FIELD, "cannot read %s: %s", path, strerror(error));
}

bool file_replace(task_t *task, const char *path, str_t contents)
{
    const GFileSetContentsFlags flags =
        G_FILE_SET_CONTENTS_CONSISTENT | G_FILE_SET_CONTENTS_DURABLE;
    GError *error = nullptr;

    if (g_file_set_contents_full(path, contents.ptr, (gssize)contents.len, flags, 0600, &error)) {
        return true;
    }
    task_set_problem(task, PROBLEM_INTERNAL, nullptr, "%s", error->message);
    g_error_free(error);
    return false;
}
