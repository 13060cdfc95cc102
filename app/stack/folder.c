#include "stack/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "stack/site.h"

/* A socket's path has 107 bytes, and the longest name in run/ needs the rest. */
constexpr int MAX_SOCKET_FOLDER = 80;

bool folder_make(task_t *task, const char *path)
{
    return g_mkdir_with_parents(path, 0700) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot create %s: %s", path, strerror(errno));
}

/* Whoever reaches a socket in run/ has the whole database, whatever mode the folder came with. */
static bool make_private_folders(task_t *task)
{
    static const char *const names[] = {"conf", "log", "run", "tmp"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!folder_make(task, names[i])) {
            return false;
        }
    }
    return chmod("run", 0700) == 0 ||
           FAIL(task, PROBLEM_INTERNAL, "cannot make run/ private: %s", strerror(errno));
}

/* The descriptor is left open on purpose: it is the lock. */
static bool lock(task_t *task, const char *path)
{
    const int fd = open(SITE_LOCK, O_RDWR | O_CREAT | O_CLOEXEC, 0600);

    return (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0) ||
           FAIL(task, PROBLEM_CONFLICT, "cannot use %s: %s", path,
                errno == EWOULDBLOCK ? "another stack is running there" : strerror(errno));
}

bool folder_enter(task_t *task, const char *path, folder_t *folder)
{
    char absolute[PATH_MAX];

    if (path[0] == '\0' || strchr(path, '\n') != nullptr) {
        return FAIL(task, PROBLEM_MALFORMED, "--dir needs a name of one line");
    }
    if (!folder_make(task, path)) {
        return false;
    }
    if (chdir(path) != 0 || getcwd(absolute, sizeof(absolute)) == nullptr) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot enter %s: %s", path, strerror(errno));
    }

    /* A comma would split the list of Memcached nodes, and a colon would look like a port. */
    const bool plain = strlen(absolute) <= MAX_SOCKET_FOLDER && strpbrk(absolute, ",:") == nullptr;

    folder->path = str_copy(&task->arena, str_from(absolute)).ptr;
    folder->sockets = plain ? str_printf(&task->arena, "%s/run", absolute).ptr
                            : str_printf(&task->arena, "/proc/%d/cwd/run", getpid()).ptr;
    return make_private_folders(task) && lock(task, folder->path);
}

bool folder_write(task_t *task, const char *path, str_t contents)
{
    const char *draft = str_printf(&task->arena, "%s.new", path).ptr;
    const int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    const bool ok = fd >= 0 && write(fd, contents.ptr, contents.len) == (ssize_t)contents.len &&
                    rename(draft, path) == 0;

    if (!ok) {
        task_set_problem(task, PROBLEM_INTERNAL, nullptr, "cannot write %s: %s", path,
                         strerror(errno));
    }
    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

str_t folder_read(arena_t *arena, const char *path, size_t limit)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        return STR("");
    }

    char *bytes = arena_alloc(arena, limit);
    const off_t start = lseek(fd, 0, SEEK_END) - (off_t)limit;
    const ssize_t size = pread(fd, bytes, limit, MAX(start, 0));

    close(fd);
    return (str_t){bytes, (size_t)MAX(size, 0)};
}

bool folder_has(const char *path)
{
    return access(path, F_OK) == 0;
}
