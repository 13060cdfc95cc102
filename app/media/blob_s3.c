/* The store in a bucket. Players are sent to it, unless this host has a copy: see hot.h. */
#include <unistd.h>

#include "media/blob.h"
#include "media/disk.h"
#include "media/settings.h"

static bool put(task_t *task, const char *key, const char *path, pulse_t *pulse)
{
    return bucket_put(task, &s3_settings.bucket, key, path, blob_content_type(key), pulse);
}

static bool get(task_t *task, const char *key, const char *path, pulse_t *pulse)
{
    return bucket_get(task, &s3_settings.bucket, key, path, pulse);
}

static bool remove_object(task_t *task, const char *key)
{
    return disk_remove(task, disk_path(&task->arena, DISK_HOT, key)) &&
           bucket_delete(task, &s3_settings.bucket, key);
}

static const char *public_url(void)
{
    return s3_settings.public_url != nullptr ? s3_settings.public_url : s3_settings.bucket.url;
}

static blob_place_t locate(arena_t *arena, const bucket_grant_t *grant, bool use_copies)
{
    bucket_t bucket = s3_settings.bucket;

    if (use_copies && access(disk_path(arena, DISK_HOT, grant->key), R_OK) == 0) {
        return (blob_place_t){.file = str_printf(arena, DISK_HOT "/%s", grant->key)};
    }
    bucket.url = public_url();
    return (blob_place_t){.url = bucket_presign(arena, &bucket, grant)};
}

/* Hosts may reach one bucket by different URLs, and then name a public one. */
static uint64_t print(arena_t *)
{
    return str_hash(str_from(public_url()), 0);
}

const blob_store_t blob_s3_store = {put, get, remove_object, locate, print};
