/* The files of media, and the stores that can keep them. */
#pragma once

#include "entity/media.h"
#include "http/bucket.h"

/* The files that one upload can have. A result's number is that of its media_format_t. */
typedef enum {
    BLOB_M4A = FORMAT_M4A,
    BLOB_MP4 = FORMAT_MP4,
    BLOB_JPEG = FORMAT_JPEG,
    BLOB_PNG = FORMAT_PNG,
    BLOB_SMALL_JPEG,
    BLOB_SMALL_PNG,
    BLOB_SOURCE,
    BLOB_KINDS,
} blob_t;

static inline blob_t blob_result(const media_t *media)
{
    return (blob_t)media->format;
}

/* A thumbnail keeps its image's transparency. */
static inline blob_t blob_thumbnail(const media_t *media)
{
    return media->format == FORMAT_PNG ? BLOB_SMALL_PNG : BLOB_SMALL_JPEG;
}

/* The same in every store, such as `3f/4503599627370559.m4a`. */
const char *blob_key(arena_t *arena, uint64_t media, blob_t blob);
const char *blob_content_type(const char *key);

/* Where a player gets a file: one of the two is set. */
typedef struct {
    str_t file; /* from the top of the media folder */
    str_t url;
} blob_place_t;

/* Paths are in the media folder. A file is durable once it is put. Any call can be repeated. */
typedef struct {
    bool (*put)(task_t *task, const char *key, const char *path, pulse_t *pulse);
    bool (*get)(task_t *task, const char *key, const char *path, pulse_t *pulse);
    bool (*remove)(task_t *task, const char *key);

    /* It waits on nothing but this host's disk. `use_copies` allows those that are kept there. */
    blob_place_t (*locate)(arena_t *arena, const bucket_grant_t *grant, bool use_copies);

    /* A fingerprint, the same on all hosts that have this very store. */
    uint64_t (*print)(arena_t *arena);
} blob_store_t;

extern const blob_store_t blob_local_store;
extern const blob_store_t blob_s3_store;

/* The one that the settings choose. */
const blob_store_t *blob_store(void);

/* A pulse_t that ends a transfer when the process is told to stop. */
bool blob_until_stopped(task_t *task);
