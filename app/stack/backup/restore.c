#include "stack/backup/restore.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "stack/backup/recovery.h"
#include "stack/backup/tools.h"
#include "stack/backup/tree.h"
#include "stack/settings.h"
#include "stack/site.h"
#include "store/migrate.h"
#include "store/settings.h"

#define UNFINISHED "restoring"
#define RESUME_PUSHES "resume pushes\n"

/* It lies with the database's files, and bears its name, so that no other is taken for it. */
static const char *note_name(arena_t *arena, const char *database)
{
    return str_printf(arena, SITE_DATABASE "/%s.restored", database).ptr;
}

static bool refuse_newer(task_t *task, const manifest_t *manifest)
{
    uint64_t series = 0;

    if (manifest->schema > migrate_latest()) {
        return FAIL(task, PROBLEM_CONFLICT,
                    "the backup is from a newer release of Belfry: its database is at version "
                    "%" PRIu64 ", and this release knows only %" PRIu64,
                    manifest->schema, migrate_latest());
    }
    return tools_series(task, &series) &&
           (manifest->mariadb <= series ||
            FAIL(task, PROBLEM_CONFLICT,
                 "the backup is from a newer MariaDB, %" PRIu64 ".%" PRIu64
                 ", and this machine has %" PRIu64 ".%" PRIu64,
                 manifest->mariadb / 100, manifest->mariadb % 100, series / 100, series % 100));
}

/* A file system of its own counts as empty. */
static bool require_empty(task_t *task, const char *dir)
{
    g_autoptr(GDir) entries =
        g_mkdir_with_parents(dir, 0700) == 0 ? g_dir_open(dir, 0, nullptr) : nullptr;

    if (entries == nullptr) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "cannot use %s: %s", dir, strerror(errno));
    }
    for (const char *name; (name = g_dir_read_name(entries)) != nullptr;) {
        if (strcmp(name, "lost+found") != 0) {
            return FAIL(task, PROBLEM_CONFLICT,
                        "%s is not empty, for it has %s: restore into a new folder", dir, name);
        }
    }
    return true;
}

/* Of two restores that found the folder empty, one gets it. */
static bool take_folder(task_t *task, const char *dir)
{
    const int fd = open(tree_path(&task->arena, dir, UNFINISHED),
                        O_WRONLY | O_CREAT | O_EXCL | O_SYNC | O_CLOEXEC, 0600);

    return (fd >= 0 && close(fd) == 0) ||
           FAIL(task, PROBLEM_UNAVAILABLE, "cannot write in %s: %s", dir, strerror(errno));
}

static bool copy_entry(task_t *task, const char *backup, const char *dir,
                       const manifest_entry_t *entry)
{
    g_autofree char *from = g_build_filename(backup, entry->name, nullptr);
    g_autofree char *to = g_build_filename(dir, entry->name, nullptr);
    digest_t digest;

    if (!tree_copy(task, from, to, &digest)) {
        return task_excuse(task, PROBLEM_NOT_FOUND) &&
               manifest_damaged(task, entry->name, "is missing");
    }
    return str_equal(STR_OF(digest), STR_OF(entry->digest)) ||
           manifest_damaged(task, entry->name, "has changed");
}

static void clear_folder(arena_t *arena, const char *dir)
{
    static const char *const names[] = {SITE_DATABASE, SITE_MEDIA, "conf", SITE_ENV, UNFINISHED};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        tree_remove(tree_path(arena, dir, names[i]));
    }
}

static bool remove_durably(task_t *task, const char *dir, const char *name)
{
    const char *path = tree_path(&task->arena, dir, name);

    return (unlink(path) == 0 ||
            FAIL(task, PROBLEM_UNAVAILABLE, "cannot remove %s: %s", path, strerror(errno))) &&
           tree_flush(task, dir);
}

bool restore_folder(task_t *task, const char *backup, const char *dir, bool resume_pushes,
                    manifest_t *manifest)
{
    arena_t *arena = &task->arena;
    manifest_entry_t *entries = nullptr;
    bool ok = true;

    umask(077);
    if (!manifest_read(task, backup, manifest, &entries) || !refuse_newer(task, manifest) ||
        !require_empty(task, dir) || !take_folder(task, dir)) {
        return false;
    }

    for (size_t i = 0; ok && i < manifest->files; i++) {
        ok = copy_entry(task, backup, dir, &entries[i]);
    }
    ok = ok &&
         file_replace(task, tree_path(arena, dir, note_name(arena, manifest->database)),
                      resume_pushes ? STR(RESUME_PUSHES) : STR("")) &&
         tree_flush(task, dir) && remove_durably(task, dir, UNFINISHED);
    if (!ok) {
        clear_folder(arena, dir);
    }
    return ok;
}

bool restore_require_whole(task_t *task)
{
    return !folder_has(UNFINISHED) ||
           FAIL(task, PROBLEM_CONFLICT,
                "a restore into this folder has not finished: if it was cut short, remove the "
                "folder and restore again");
}

bool restore_finish(task_t *task)
{
    const char *note = note_name(&task->arena, store_settings.database);

    if (!stack_settings.mysql || !folder_has(note)) {
        return true;
    }
    return recovery_run(task, str_is(folder_read(&task->arena, note, KIB), RESUME_PUSHES)) &&
           remove_durably(task, ".", note);
}
