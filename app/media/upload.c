#include "media/upload.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/file.h>
#include <unistd.h>

#include "entity/user.h"
#include "media/blob.h"
#include "media/disk.h"
#include "media/lifecycle.h"
#include "media/settings.h"
#include "media/transcode.h"
#include "store/hosts.h"
#include "store/id.h"

constexpr size_t FINGERPRINT_SIZE = 64 * KIB;

typedef struct {
    uint64_t id;
    uint64_t owner;
    int64_t size;
    bool limited; /* by the quota and the deadline */
    ids_t made;
} upload_t;

static bool check_size(task_t *task, int64_t size)
{
    return size <= media_settings.max_size ||
           FAIL(task, PROBLEM_BODY_TOO_LARGE, "an upload may have %" PRId64 " bytes",
                media_settings.max_size);
}

static bool check_quota(task_t *task, uint64_t owner, int64_t size)
{
    uint64_t used = 0;

    if (media_settings.quota == 0) {
        return true;
    }
    return db_select_number(task, &used,
                            SQL("SELECT media_bytes FROM users WHERE id = ?", owner)) &&
           ((int64_t)used + MAX(size, 1) <= media_settings.quota ||
            FAIL(task, PROBLEM_LIMIT_REACHED,
                 "a user's media may have %" PRId64 " bytes in all, and %" PRIu64 " are in use",
                 media_settings.quota, used));
}

/* Another host would be asked to convert, play and delete a file that it cannot find. */
static bool check_one_store(task_t *task)
{
    hosts_t hosts;

    if (!hosts_list(task, &hosts)) {
        return false;
    }

    const host_t *other = hosts_find_unlike(hosts, COMMON_MEDIA, blob_store()->print(&task->arena));

    return other == nullptr ||
           FAIL(task, PROBLEM_UNAVAILABLE,
                "the host %s has another media store: use one S3 bucket, or one "
                "folder that both mount",
                other->name);
}

bool upload_admit(task_t *task, uint64_t owner, int64_t size)
{
    return check_size(task, size) && check_quota(task, owner, size) && check_one_store(task) &&
           disk_require_room(task, size + media_settings.min_free);
}

static bool insert(task_t *task, void *arg)
{
    upload_t *upload = arg;
    const usec_t now = clock_now();

    if (entity_lock(task, &user_entity, upload->owner) == nullptr ||
        (upload->limited && !check_quota(task, upload->owner, upload->size))) {
        return false;
    }

    db_queue(task, SQL("INSERT INTO media (id, owner_id, size, created_at) VALUES (?, ?, ?, ?)",
                       upload->id, upload->owner, upload->size, now));
    entity_outdate(task, &media_entity, upload->id);
    lifecycle_charge(task, upload->owner, upload->size);
    chore_add(task, &lifecycle_collect_chore, upload->id, now + media_settings.keep_unattached);
    if (upload->limited) {
        chore_add(task, &lifecycle_deadline_chore, upload->id, now + media_settings.deadline);
    }
    ids_add(&task->arena, &upload->made, upload->id);
    return true;
}

static const char *spool_path(task_t *task, uint64_t id)
{
    return disk_path(&task->arena, DISK_SPOOL, str_printf(&task->arena, "%" PRIu64, id).ptr);
}

/* The request had no body to hash, so the file's size and start stand in for it. */
static void tie_key_to_file(task_t *task, int fd, int64_t size)
{
    if (task->once == nullptr) {
        return;
    }

    once_t *once = arena_copy(&task->arena, task->once, sizeof(*once));
    char *start = arena_alloc(&task->arena, FINGERPRINT_SIZE);
    const ssize_t length = read(fd, start, FINGERPRINT_SIZE);

    once->request = crypto_hmac(STR_OF(size), (str_t){start, (size_t)MAX(length, 0)});
    task->once = once;
}

/*
 * The file comes first, so a row never lacks one. It is locked until the row is there, so a spooled
 * file that has neither lock nor row is rubbish.
 */
static bool enter(task_t *task, upload_t *upload, const char *path, uint64_t *id)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0) {
        return disk_failed(task, "read", path);
    }

    /* If the lock is taken, nginx has sent the request again, and its first try made the row. */
    flock(fd, LOCK_SH | LOCK_NB);
    tie_key_to_file(task, fd, upload->size);

    const bool ok = id_next(task, &upload->id) &&
                    disk_link(task, path, spool_path(task, upload->id)) &&
                    txn_once(task, insert, upload, &upload->made);

    close(fd);
    *id = ok ? upload->made.at[0] : 0;
    return ok;
}

bool upload_accept(task_t *task, uint64_t owner, str_t received, uint64_t *id)
{
    const char *name = basename(str_copy(&task->arena, received).ptr);
    const char *path = disk_path(&task->arena, DISK_INCOMING, name);
    upload_t upload = {.owner = owner, .limited = true};

    if (received.len > 0 && !disk_size(task, path, &upload.size)) {
        return false;
    }
    if (upload.size == 0) {
        return FAIL(task, PROBLEM_MALFORMED, "the body must be the file, and it is empty");
    }

    return check_size(task, upload.size) && disk_require_room(task, media_settings.min_free) &&
           enter(task, &upload, path, id);
}

static bool queue_work(task_t *task, void *arg)
{
    transcode_queue(task, arg);
    return true;
}

/* If the media was deleted meanwhile, the transcoder finds that and has the source removed. */
static bool hand_over(task_t *task, uint64_t id, const char *path)
{
    const media_t *media = media_read(task, id);

    if (media == nullptr) {
        return task_excuse(task, PROBLEM_NOT_FOUND) && disk_remove(task, path);
    }
    return (media->state != MEDIA_PROCESSING ||
            (blob_store()->put(task, blob_key(&task->arena, id, BLOB_SOURCE), path,
                               blob_until_stopped) &&
             txn_run(task, queue_work, (void *)media))) &&
           disk_remove(task, path);
}

/* The processes of a host share the spool. Whoever locks a file while it is there takes it. */
static bool claim_and_hand_over(task_t *task, const char *path)
{
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    uint64_t id = 0;

    if (fd < 0) {
        return true;
    }

    const bool claimed = flock(fd, LOCK_EX | LOCK_NB) == 0 && access(path, F_OK) == 0 &&
                         str_to_u64(str_from(basename(path)), &id);
    const bool ok = !claimed || hand_over(task, id, path);

    close(fd);
    return ok;
}

bool upload_import(task_t *task, uint64_t owner, const char *path, uint64_t *id)
{
    upload_t upload = {.owner = owner};

    return disk_size(task, path, &upload.size) && enter(task, &upload, path, id) &&
           claim_and_hand_over(task, spool_path(task, *id));
}

bool upload_clear_spool(task_t *task, const void *, bool *)
{
    const paths_t spooled = disk_list(&task->arena, DISK_SPOOL, "*");
    const size_t start = spooled.count > 0 ? crypto_random_below(spooled.count) : 0;
    bool ok = true;

    /* From a random place, so that a file which always fails holds up no other. */
    for (size_t i = 0; ok && i < spooled.count; i++) {
        ok = blob_until_stopped(task) &&
             claim_and_hand_over(task, spooled.at[(start + i) % spooled.count]);
    }
    return ok;
}
