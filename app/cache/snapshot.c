#include "cache/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/host.h"
#include "base/log.h"
#include "base/pack.h"
#include "cache/settings.h"

#define SNAPSHOT_FILE "hot.snapshot"
#define TOMBSTONE_FILE "hot.tombstones"
#define TURN_FILE "hot.turn"
#define LOCK_FILE "hot.lock"

constexpr size_t MAX_FILE_SIZE = 1024 * MIB;

/* A tombstone is written before its commit, so it must outlast the longest transaction. */
constexpr usec_t TOMBSTONE_GRACE = 2 * MINUTE;

typedef struct {
    uint64_t id;
    usec_t time;
} tombstone_t;

typedef struct {
    uint64_t hash;
    str_t encoded;
} entry_t;

typedef struct {
    entry_t *entries; /* sorted by hash */
    size_t count;
} index_t;

/* A file as this process last read it. */
typedef struct {
    const char *name;
    task_t holder; /* whose arena has the contents */
    struct stat status;
} copy_t;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; /* guards the rest */
static copy_t snapshot_copy = {.name = SNAPSHOT_FILE};
static copy_t tombstone_copy = {.name = TOMBSTONE_FILE};
static index_t records;
static ids_t buried;

/* These belong to the one duty that makes snapshots, for the length of its turn. */
static int turn_fd;
static buf_t draft;
static GHashTable *drafted; /* the hashes of its records */

static const char *path_of(task_t *task, const char *name)
{
    return str_printf(&task->arena, "%s/%s",
                      hot_settings.dir != nullptr ? hot_settings.dir : host_settings.run_dir, name)
        .ptr;
}

static usec_t age_of(const struct stat *status)
{
    return clock_now() - (status->st_mtim.tv_sec * SECOND + status->st_mtim.tv_nsec / 1000);
}

/* Closing the descriptor lets go of the lock. -1 on failure. */
static int open_locked(task_t *task, const char *name, int operation)
{
    const int fd = open(path_of(task, name), O_RDONLY | O_CREAT | O_CLOEXEC, 0644);

    if (fd >= 0 && flock(fd, operation) != 0) {
        const int error = errno;

        close(fd);
        errno = error;
        return -1;
    }
    return fd;
}

/* A snapshot that has lost its tombstones must go before new ones can be gathered. */
static bool ensure_tombstone_file(task_t *task)
{
    if (access(path_of(task, TOMBSTONE_FILE), F_OK) == 0) {
        return true;
    }
    unlink(path_of(task, SNAPSHOT_FILE));
    return file_replace(task, path_of(task, TOMBSTONE_FILE), STR(""));
}

static bool is_due(task_t *task)
{
    struct stat status;

    return stat(path_of(task, SNAPSHOT_FILE), &status) != 0 || age_of(&status) < 0 ||
           age_of(&status) >= hot_settings.interval;
}

bool snapshot_take_turn(task_t *task)
{
    turn_fd = open_locked(task, TURN_FILE, LOCK_EX | LOCK_NB);
    if (turn_fd < 0) {
        if (errno != EWOULDBLOCK) {
            task_set_problem(task, PROBLEM_INTERNAL, nullptr, "cannot keep the hot set in %s: %s",
                             path_of(task, ""), strerror(errno));
        }
        return false;
    }
    if (!ensure_tombstone_file(task) || !is_due(task)) {
        close(turn_fd);
        return false;
    }
    drafted = g_hash_table_new(nullptr, nullptr);
    return true;
}

void snapshot_end_turn(void)
{
    g_hash_table_destroy(drafted);
    buf_free(&draft);
    close(turn_fd);
}

bool snapshot_add(const record_t *record, uint64_t layout)
{
    buf_t encoded = {};

    if (!g_hash_table_add(drafted, GSIZE_TO_POINTER(record->key.hash))) {
        return false;
    }
    record_encode(&encoded, record, layout);
    pack_number(&draft, record->key.hash);
    pack_bytes(&draft, buf_str(&encoded));
    buf_free(&encoded);
    return true;
}

static bool append_tombstones(task_t *task, ids_t ids)
{
    const int guard = open_locked(task, LOCK_FILE, LOCK_SH);
    const int fd = open(path_of(task, TOMBSTONE_FILE), O_WRONLY | O_APPEND | O_CLOEXEC);
    buf_t bytes = {.arena = &task->arena};

    for (size_t i = 0; i < ids.count; i++) {
        buf_add(&bytes, STR_OF(((tombstone_t){ids.at[i], clock_now()})));
    }

    const bool ok = guard >= 0 && fd >= 0 &&
                    write(fd, bytes.ptr, bytes.len) == (ssize_t)bytes.len && fdatasync(fd) == 0;

    if (fd >= 0) {
        close(fd);
    }
    if (guard >= 0) {
        close(guard);
    }
    return ok;
}

/* Without its tombstone file no snapshot is used, not even one that is being made. */
void snapshot_bury(task_t *task, ids_t ids)
{
    if (!append_tombstones(task, ids) && unlink(path_of(task, TOMBSTONE_FILE)) == 0) {
        log_error("hot_set_dropped", "a tombstone could not be written to %s",
                  path_of(task, TOMBSTONE_FILE));
    }
}

static bool prune_tombstones(task_t *task, usec_t before)
{
    const char *path = path_of(task, TOMBSTONE_FILE);
    const int guard = open_locked(task, LOCK_FILE, LOCK_EX);
    buf_t kept = {.arena = &task->arena};
    str_t all = {};
    bool ok = guard >= 0 && file_read(task, path, MAX_FILE_SIZE, &all);

    for (size_t i = 0; ok && i < all.len / sizeof(tombstone_t); i++) {
        const tombstone_t *tombstone = (const tombstone_t *)all.ptr + i;

        buf_add(&kept, tombstone->time >= before ? STR_OF(*tombstone) : STR(""));
    }
    ok = ok && (kept.len == all.len || file_replace(task, path, buf_str(&kept)));
    if (guard >= 0) {
        close(guard);
    }
    return ok;
}

bool snapshot_store(task_t *task, usec_t began)
{
    return file_replace(task, path_of(task, SNAPSHOT_FILE), buf_str(&draft)) &&
           prune_tombstones(task, began - TOMBSTONE_GRACE);
}

static int compare_entries(const void *left, const void *right)
{
    return COMPARE(((const entry_t *)left)->hash, ((const entry_t *)right)->hash);
}

static void index_snapshot(arena_t *arena, str_t contents)
{
    buf_t index = {.arena = arena};

    for (unpack_t in = {.rest = contents}; unpack_has_more(&in);) {
        entry_t entry = {.hash = unpack_number(&in)};

        entry.encoded = unpack_bytes(&in);
        buf_add(&index, STR_OF(entry));
    }

    records = (index_t){(entry_t *)buf_text(&index), index.len / sizeof(entry_t)};
    qsort(records.entries, records.count, sizeof(entry_t), compare_entries);
}

static void index_tombstones(arena_t *arena, str_t contents)
{
    buried = (ids_t){};
    for (size_t i = 0; i < contents.len / sizeof(tombstone_t); i++) {
        ids_add(arena, &buried, ((const tombstone_t *)contents.ptr)[i].id);
    }
    ids_sort_unique(&buried);
}

static bool is_current(const copy_t *copy, const struct stat *status)
{
    return copy->status.st_ino == status->st_ino && copy->status.st_size == status->st_size &&
           str_equal(STR_OF(copy->status.st_mtim), STR_OF(status->st_mtim));
}

static bool refresh_copy(task_t *task, copy_t *copy, void (*index)(arena_t *, str_t),
                         struct stat *status)
{
    const char *path = path_of(task, copy->name);

    if (stat(path, status) != 0) {
        return false;
    }

    pthread_rwlock_rdlock(&lock);
    bool ok = is_current(copy, status);
    pthread_rwlock_unlock(&lock);

    if (!ok) {
        task_t fresh = {};
        str_t contents;

        pthread_rwlock_wrlock(&lock);
        ok = file_read(&fresh, path, MAX_FILE_SIZE, &contents);
        if (ok) {
            index(&fresh.arena, contents);
            task_free(&copy->holder);
            *copy = (copy_t){copy->name, fresh, *status};
        } else {
            task_free(&fresh);
        }
        pthread_rwlock_unlock(&lock);
    }
    return ok;
}

/*
 * A folder that cannot be changed may be missing tombstones. They are pruned only after a newer
 * snapshot is stored, so they are read before it.
 */
bool snapshot_refresh(task_t *task)
{
    struct stat status;

    return access(path_of(task, ""), W_OK) == 0 &&
           refresh_copy(task, &tombstone_copy, index_tombstones, &status) &&
           refresh_copy(task, &snapshot_copy, index_snapshot, &status) &&
           age_of(&status) <= hot_settings.max_age;
}

bool snapshot_get(arena_t *arena, record_t *record, uint64_t layout)
{
    pthread_rwlock_rdlock(&lock);
    const entry_t *entry = bsearch(&(entry_t){.hash = record->key.hash}, records.entries,
                                   records.count, sizeof(entry_t), compare_entries);

    if (entry != nullptr && !ids_contain(buried, record->key.id) &&
        record_decode(entry->encoded, layout, record)) {
        record->value.ptr = arena_copy(arena, record->value.ptr, record->value.len);
    }
    pthread_rwlock_unlock(&lock);
    return record->found;
}
