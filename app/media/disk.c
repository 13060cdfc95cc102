#include "media/disk.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <glob.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "media/settings.h"

constexpr mode_t FOLDER_MODE = 0750;
#define TAG_FILE "tag"

const char *disk_path(arena_t *arena, const char *part, const char *name)
{
    return str_printf(arena, "%s/%s/%s", media_settings.dir, part, name).ptr;
}

bool disk_failed(task_t *task, const char *verb, const char *path)
{
    return FAIL(task,
                errno == ENOSPC || errno == EDQUOT ? PROBLEM_STORAGE_FULL : PROBLEM_UNAVAILABLE,
                "cannot %s %s: %s", verb, path, strerror(errno));
}

static bool make_folder(task_t *task, const char *path)
{
    return g_mkdir_with_parents(path, FOLDER_MODE) == 0 || disk_failed(task, "create", path);
}

/* Of two hosts that race here the later wins, which is as good: nobody keeps the tag. */
static bool make_tag(task_t *task)
{
    const char *path = disk_path(&task->arena, ".", TAG_FILE);

    return access(path, F_OK) == 0 ||
           g_file_set_contents(path, crypto_token(&task->arena, "").ptr, -1, nullptr) ||
           disk_failed(task, "create", path);
}

bool disk_open(task_t *task)
{
    static const char *const parts[] = {DISK_INCOMING, DISK_SPOOL, DISK_WORK, DISK_FILES, DISK_HOT};
    bool ok = true;

    for (size_t i = 0; ok && i < COUNT_OF(parts); i++) {
        ok = make_folder(task, disk_path(&task->arena, parts[i], ""));
    }
    return ok && make_tag(task);
}

str_t disk_tag(arena_t *arena)
{
    g_autofree char *tag = nullptr;

    g_file_get_contents(disk_path(arena, ".", TAG_FILE), &tag, nullptr, nullptr);
    return str_copy(arena, str_from(tag));
}

bool disk_is_seen_by_nginx(bool is_remote)
{
    return !is_remote || media_settings.shared;
}

bool disk_require_nginx(task_t *task, bool is_remote)
{
    return disk_is_seen_by_nginx(is_remote) ||
           FAIL(task, PROBLEM_UNAVAILABLE,
                "the nginx of another host has no access to %s: list only its own host's pools in "
                "its belfry_local and belfry_admin, or mount the folder there and set [media] "
                "shared",
                media_settings.dir);
}

bool disk_require_room(task_t *task, int64_t bytes)
{
    struct statvfs disk;

    if (statvfs(media_settings.dir, &disk) != 0) {
        return disk_failed(task, "measure", media_settings.dir);
    }

    const uint64_t room = (uint64_t)disk.f_bavail * disk.f_frsize;

    return room > (uint64_t)bytes || FAIL(task, PROBLEM_STORAGE_FULL,
                                          "%s has %" PRIu64 " bytes free, and needs over %" PRId64,
                                          media_settings.dir, room, bytes);
}

bool disk_size(task_t *task, const char *path, int64_t *size)
{
    struct stat file;

    if (stat(path, &file) != 0) {
        return disk_failed(task, "find", path);
    }
    *size = file.st_size;
    return true;
}

static bool flush(task_t *task, const char *path)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool ok = (fd >= 0 && fsync(fd) == 0) || disk_failed(task, "write", path);

    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

bool disk_remove(task_t *task, const char *path)
{
    return unlink(path) == 0 || errno == ENOENT || disk_failed(task, "remove", path);
}

bool disk_link(task_t *task, const char *from, const char *to)
{
    const char *folder = str_copy(&task->arena, (str_t){to, (size_t)(strrchr(to, '/') - to)}).ptr;

    return flush(task, from) && make_folder(task, folder) && disk_remove(task, to) &&
           (link(from, to) == 0 || disk_failed(task, "link", to)) && flush(task, folder);
}

static void remove_quietly(void *path)
{
    unlink(path);
}

/* The name has no extension, so that ffmpeg goes by a file's contents alone. */
const char *disk_scratch(task_t *task, uint64_t media)
{
    const str_t name =
        str_printf(&task->arena, "%" PRIu64 "-%" PRIx64, media, crypto_random_below(UINT64_MAX));
    const char *path = disk_path(&task->arena, DISK_WORK, name.ptr);

    arena_on_reset(&task->arena, remove_quietly, (void *)path);
    return path;
}

static void free_matches(void *matches)
{
    globfree(matches);
}

paths_t disk_list(arena_t *arena, const char *part, const char *pattern)
{
    glob_t *matches = ARENA_NEW(arena, glob_t, 1);
    buf_t whole = {.arena = arena};

    /* The folder's own name is no pattern, whatever it holds. */
    for (const char *at = media_settings.dir; *at != '\0'; at++) {
        buf_printf(&whole, "%s%c", strchr("*?[\\", *at) != nullptr ? "\\" : "", *at);
    }
    buf_printf(&whole, "/%s/%s", part, pattern);

    arena_on_reset(arena, free_matches, matches);
    return glob(buf_text(&whole), GLOB_NOSORT, nullptr, matches) == 0
               ? (paths_t){(const char **)matches->gl_pathv, matches->gl_pathc}
               : (paths_t){};
}

static bool is_idle(const char *path, usec_t age)
{
    struct stat file;

    return stat(path, &file) == 0 && file.st_ctime * SECOND <= clock_now() - age;
}

void disk_sweep(arena_t *arena, const char *part, const char *pattern, usec_t age)
{
    const paths_t paths = disk_list(arena, part, pattern);

    for (size_t i = 0; i < paths.count; i++) {
        if (age == 0 || is_idle(paths.at[i], age)) {
            unlink(paths.at[i]);
        }
    }
}
