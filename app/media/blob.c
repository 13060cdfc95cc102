#include "media/blob.h"

#include <inttypes.h>

#include "base/service.h"
#include "media/settings.h"

/* nginx takes the content type from these. */
static const char *const extensions[BLOB_KINDS] = {
    [BLOB_M4A] = "m4a",
    [BLOB_MP4] = "mp4",
    [BLOB_JPEG] = "jpg",
    [BLOB_PNG] = "png",
    [BLOB_SMALL_JPEG] = "small.jpg",
    [BLOB_SMALL_PNG] = "small.png",
    [BLOB_SOURCE] = "source",
};

const char *blob_key(arena_t *arena, uint64_t media, blob_t blob)
{
    return str_printf(arena, "%02x/%" PRIu64 ".%s", (uint8_t)media, media, extensions[blob]).ptr;
}

const char *blob_content_type(const char *key)
{
    for (blob_t result = BLOB_M4A; result <= BLOB_PNG; result++) {
        if (strcmp(strrchr(key, '.') + 1, extensions[result]) == 0) {
            return media_content_types[result];
        }
    }
    return "application/octet-stream";
}

const blob_store_t *blob_store(void)
{
    return media_settings.store == STORE_S3 ? &blob_s3_store : &blob_local_store;
}

bool blob_until_stopped(task_t *task)
{
    return !service_stopping() || FAIL(task, PROBLEM_UNAVAILABLE, "the process is stopping");
}
