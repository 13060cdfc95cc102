#include "media/import.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "entity/alias.h"
#include "media/disk.h"
#include "media/settings.h"
#include "media/upload.h"
#include "store/db.h"

/* Why the file cannot be an upload, or null. */
static const char *check_file(int fd, int64_t *size)
{
    struct stat file;

    if (fd < 0 || fstat(fd, &file) != 0) {
        return strerror(errno);
    }
    if (!S_ISREG(file.st_mode) || file.st_size == 0) {
        return S_ISREG(file.st_mode) ? "it is empty" : "it is not a file";
    }
    *size = file.st_size;
    return *size > media_settings.max_size ? "it is larger than [media] max_size" : nullptr;
}

/* A copy, because the original stays its owner's to change. */
static bool copy_file(task_t *task, int from, const char *path)
{
    const int to = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    ssize_t copied = to >= 0 ? 1 : -1;

    while (copied > 0) {
        copied = sendfile(to, from, nullptr, INT32_MAX / 2);
    }

    const bool ok = copied == 0 || disk_failed(task, "write", path);

    if (to >= 0) {
        close(to);
    }
    return ok;
}

static bool upload_copy(task_t *task, int fd, int64_t size, item_row_t *row)
{
    const char *copy = disk_scratch(task, 0);
    uint64_t author = 0;

    return disk_open(task) && disk_require_room(task, size + media_settings.min_free) &&
           alias_ensure_users(task, &row->author.text, 1, &author) && copy_file(task, fd, copy) &&
           upload_import(task, author, copy, &row->media.id) && disk_remove(task, copy);
}

/* The file of an item that exists is not looked at, so an import can be repeated without it. */
static bool upload_for(task_t *task, item_row_t *row, row_fault_t *fault)
{
    const char *path = str_copy(&task->arena, row->media.text).ptr;
    uint64_t existing = 0;
    int64_t size = 0;

    if (!db_select_number(
            task, &existing,
            SQL("SELECT id FROM items WHERE external_id = ?", row->external_id.text)) ||
        !alias_find_items(task, &row->external_id.text, 1, &existing)) {
        return false;
    }
    if (existing != 0) {
        return true;
    }

    const int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    const char *reason = check_file(fd, &size);
    const bool ok = reason != nullptr || upload_copy(task, fd, size, row);

    if (reason != nullptr) {
        *fault = (row_fault_t){"media", str_printf(&task->arena, "%s: %s", path, reason).ptr};
    }
    if (fd >= 0) {
        close(fd);
    }
    return ok;
}

/* Rows without a file go in runs. One with a file goes at once, so that a stop loses no upload. */
bool media_import_items(task_t *task, const void *rows, size_t count, row_fault_t *faults)
{
    const item_row_t *all = rows;
    size_t done = 0;

    for (size_t i = 0; i < count; i++) {
        if (all[i].media.text.len == 0) {
            continue;
        }

        item_row_t row = all[i];

        if (!bulk_put_items(task, all + done, i - done, faults + done) ||
            !upload_for(task, &row, &faults[i]) ||
            (faults[i].column == nullptr && !bulk_put_items(task, &row, 1, &faults[i]))) {
            return false;
        }
        done = i + 1;
    }
    return bulk_put_items(task, all + done, count - done, faults + done);
}
