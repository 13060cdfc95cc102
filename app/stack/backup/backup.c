#include "stack/backup/backup.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "media/disk.h"
#include "media/hold.h"
#include "media/settings.h"
#include "stack/backup/manifest.h"
#include "stack/backup/tools.h"
#include "stack/backup/tree.h"
#include "stack/site.h"
#include "store/db.h"
#include "store/settings.h"

typedef struct {
    const char *dir;   /* the stack's; all three are real paths */
    const char *media; /* its media folder */
    const char *draft;
    bool running;
    manifest_t manifest;
    buf_t sums;
    uint64_t bytes;
} backup_t;

static bool resolve(task_t *task, const char *path, const char **real)
{
    *real = realpath(path, arena_alloc(&task->arena, PATH_MAX));
    return *real != nullptr ||
           FAIL(task, PROBLEM_NOT_FOUND, "cannot find %s: %s", path, strerror(errno));
}

static bool is_inside(str_t path, const char *folder)
{
    return str_take_prefix(&path, folder) && (path.len == 0 || path.ptr[0] == '/');
}

/* Getting the stack's lock, which is then kept, means that it is stopped and will stay so. */
static bool learn_if_running(task_t *task, backup_t *backup)
{
    const char *path = tree_path(&task->arena, backup->dir, SITE_LOCK);
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    backup->running = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) != 0;
    return fd >= 0 || FAIL(task, PROBLEM_NOT_FOUND, "cannot read %s: %s", path, strerror(errno));
}

static bool describe(task_t *task, backup_t *backup)
{
    manifest_t *manifest = &backup->manifest;
    buf_t began = {.arena = &task->arena};
    const char *usual = realpath(tree_path(&task->arena, backup->dir, SITE_MEDIA),
                                 arena_alloc(&task->arena, PATH_MAX));

    clock_format(&began, clock_now());
    manifest->began = buf_text(&began);
    manifest->database = store_settings.database;
    manifest->media_dir = g_strcmp0(usual, backup->media) == 0 ? "" : backup->media;
    return tools_series(task, &manifest->mariadb) &&
           (!backup->running ||
            db_select_number(task, &manifest->schema, SQL("SELECT MAX(version) FROM migrations")));
}

/* A backup that filled the stack's own disk would take the stack down. */
static bool require_room(task_t *task, const backup_t *backup, const char *parent)
{
    task_t listing = {};
    tree_t database;
    tree_t media;
    tree_t spool;
    struct stat ours;
    struct stat theirs;
    const bool same_disk =
        stat(backup->dir, &ours) == 0 && stat(parent, &theirs) == 0 && ours.st_dev == theirs.st_dev;
    const uint64_t spare = same_disk ? (uint64_t)media_settings.min_free : 0;
    const bool ok =
        tree_list(&listing, backup->dir, SITE_DATABASE, &database) &&
        tree_list(&listing, backup->media, DISK_FILES, &media) &&
        tree_list(&listing, backup->media, DISK_SPOOL, &spool) &&
        tree_require_room(&listing, parent, database.bytes + media.bytes + spool.bytes + spare);

    task->problem = listing.problem;
    task_free(&listing);
    return ok;
}

static bool make_draft(task_t *task, backup_t *backup, const char *target)
{
    g_autofree char *folder = g_path_get_dirname(target);
    char *draft = (char *)str_printf(&task->arena, "%s.partial-XXXXXX", target).ptr;
    const char *parent = nullptr;

    if (folder_has(target)) {
        return FAIL(task, PROBLEM_CONFLICT, "%s exists: name a new folder for each backup", target);
    }
    if (!resolve(task, folder, &parent) || !require_room(task, backup, parent)) {
        return false;
    }
    if (is_inside(str_from(parent), backup->media) ||
        is_inside(str_from(parent), tree_path(&task->arena, backup->dir, SITE_DATABASE))) {
        return FAIL(task, PROBLEM_CONFLICT, "%s is inside what is to be backed up", target);
    }

    backup->draft = mkdtemp(draft);
    return backup->draft != nullptr ||
           FAIL(task, PROBLEM_UNAVAILABLE, "cannot write in %s: %s", parent, strerror(errno));
}

/* Enters `root`/`name` as `prefix``name`. A file under the draft is where it belongs already. */
static bool add_file(task_t *task, backup_t *backup, const char *root, const char *prefix,
                     const char *name)
{
    g_autofree char *from = g_strconcat(root, "/", name, nullptr);
    g_autofree char *to = g_strconcat(backup->draft, "/", prefix, name, nullptr);
    manifest_entry_t entry = {.name = to + strlen(backup->draft) + 1};

    if (strpbrk(name, "\n\\") != nullptr || strstr(name, "..") != nullptr) {
        return FAIL(task, PROBLEM_CONFLICT, "%s is not one of Belfry's files: move it away", from);
    }
    if (!tree_copy(task, from, root != backup->draft ? to : nullptr, &entry.digest)) {
        return false;
    }
    manifest_add(&backup->manifest, &backup->sums, &entry);
    return true;
}

static bool add_database_files(task_t *task, backup_t *backup, const char *root)
{
    tree_t tree;
    bool ok = tree_list(task, root, SITE_DATABASE, &tree);

    for (size_t i = 0; ok && i < tree.count; i++) {
        ok = add_file(task, backup, root, "", tree.names[i]);
    }
    backup->bytes += tree.bytes;
    return ok;
}

/* A file that goes away meanwhile was not needed, or has moved on to a part that comes later. */
static bool add_media_files(task_t *task, backup_t *backup, const char *part)
{
    tree_t tree;
    bool ok = tree_list(task, backup->media, part, &tree);

    for (size_t i = 0; ok && i < tree.count; i++) {
        ok = add_file(task, backup, backup->media, SITE_MEDIA "/", tree.names[i]) ||
             task_excuse(task, PROBLEM_NOT_FOUND);
    }
    backup->bytes += tree.bytes;
    return ok;
}

/*
 * A file is there before the row that names it, and under the hold it outlasts that row. So media
 * that is copied after the database has all that the database needs.
 */
static bool add_data(task_t *task, backup_t *backup)
{
    const char *database = tree_path(&task->arena, backup->draft, SITE_DATABASE);

    return hold_begin(task) && (!backup->running || tools_copy_database(task, database)) &&
           add_media_files(task, backup, DISK_SPOOL) && add_media_files(task, backup, DISK_FILES) &&
           (!backup->running || tools_prepare_copy(task, database)) &&
           add_database_files(task, backup, backup->running ? backup->draft : backup->dir);
}

static bool add_secrets(task_t *task, backup_t *backup)
{
    return add_file(task, backup, backup->dir, "", SITE_SECRETS) &&
           add_file(task, backup, backup->dir, "", SITE_ENV) &&
           (add_file(task, backup, backup->dir, "", SITE_DEMO_MARK) ||
            task_excuse(task, PROBLEM_NOT_FOUND));
}

static bool finish(task_t *task, backup_t *backup, const char *target)
{
    return tree_flush(task, backup->draft) &&
           manifest_write(task, backup->draft, &backup->manifest, &backup->sums) &&
           (rename(backup->draft, target) == 0 ||
            FAIL(task, PROBLEM_UNAVAILABLE, "cannot create %s: %s", target, strerror(errno))) &&
           tree_flush(task, target);
}

bool backup_take(task_t *task, const char *dir, const char *target, uint64_t *bytes)
{
    g_autofree char *absolute = g_canonicalize_filename(target, nullptr);
    backup_t backup = {.sums.arena = &task->arena};

    umask(077);
    if (!resolve(task, dir, &backup.dir) || !resolve(task, media_settings.dir, &backup.media) ||
        !learn_if_running(task, &backup) || !describe(task, &backup) ||
        !make_draft(task, &backup, absolute)) {
        return false;
    }
    if (!add_secrets(task, &backup) || !add_data(task, &backup) ||
        !finish(task, &backup, absolute)) {
        tree_remove(backup.draft);
        return false;
    }
    *bytes = backup.bytes;
    return true;
}
