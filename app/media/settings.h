/* The [media] and [s3] sections. */
#pragma once

#include "base/settings.h"
#include "http/bucket.h"

typedef enum {
    STORE_LOCAL,
    STORE_S3,
} store_kind_t;

typedef struct {
    const char *dir;
    bool shared;
    store_kind_t store;
    int64_t max_size;
    int64_t quota;
    int64_t min_free;
    usec_t keep_unattached;
    usec_t link_margin;

    const char *ffmpeg;
    const char *ffprobe;
    int64_t jobs;
    int64_t threads;
    int64_t memory;
    usec_t patience;
    usec_t time_limit;
    usec_t deadline;
    usec_t max_duration;
    int64_t video_size;
    int64_t image_size;
    int64_t thumbnail_size;
} media_settings_t;

typedef struct {
    bucket_t bucket;
    const char *public_url;
    int64_t local_size;
} s3_settings_t;

/* What S3 takes in one request. No upload and no result is larger. */
constexpr int64_t MEDIA_LARGEST_FILE = (int64_t)5 << 30;

extern media_settings_t media_settings;
extern s3_settings_t s3_settings;

extern const settings_section_t media_section;
extern const settings_section_t s3_section;
