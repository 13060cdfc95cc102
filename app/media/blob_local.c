/* The store in the media folder itself. */
#include "media/blob.h"
#include "media/disk.h"

static bool put(task_t *task, const char *key, const char *path, pulse_t *)
{
    return disk_link(task, path, disk_path(&task->arena, DISK_FILES, key));
}

static bool get(task_t *task, const char *key, const char *path, pulse_t *)
{
    return disk_link(task, disk_path(&task->arena, DISK_FILES, key), path);
}

static bool remove_file(task_t *task, const char *key)
{
    return disk_remove(task, disk_path(&task->arena, DISK_FILES, key));
}

static blob_place_t locate(arena_t *arena, const bucket_grant_t *grant, bool)
{
    return (blob_place_t){.file = str_printf(arena, DISK_FILES "/%s", grant->key)};
}

static uint64_t print(arena_t *arena)
{
    return str_hash(disk_tag(arena), 0);
}

const blob_store_t blob_local_store = {put, get, remove_file, locate, print};
