#include "media/settings.h"

#include "entity/entity.h"

media_settings_t media_settings;
s3_settings_t s3_settings;

static const setting_t media_keys[] = {
    {SETTING(media_settings_t, dir, PATH), .fallback = "/var/lib/belfry/media",
     .doc = "Holds uploads on their way and, with the local store, all media. It must be one "
            "file system, and nginx must be led to the same folder."},
    {SETTING(media_settings_t, shared, FLAG), .fallback = "no",
     .doc = "Whether `dir` is also the media folder of the nginx on each of the [api] `peers`, "
            "through a network file system or a volume. If not, uploads and files pass only "
            "through this host's nginx."},
    {SETTING(media_settings_t, store, CHOICE), .fallback = "local",
     .choices = (const char *const[]){"local", "s3", nullptr},
     .doc = "Where media is kept: in `dir`, or in the bucket of [s3]."},
    {SETTING(media_settings_t, max_size, SIZE), .fallback = "2G", .min = 1,
     .max = MEDIA_LARGEST_FILE, .doc = "The largest upload."},
    {SETTING(media_settings_t, quota, SIZE), .fallback = "10G",
     .doc = "What one user's media may add up to; 0 for no limit. Imports may pass it."},
    {SETTING(media_settings_t, min_free, SIZE), .fallback = "1G",
     .doc = "An upload is refused if it would leave less than this free on the disk of `dir`."},
    {SETTING(media_settings_t, keep_unattached, DURATION), .fallback = "1d", .min = SECOND,
     .doc = "An upload that no item has attached by this age is deleted."},
    {SETTING(media_settings_t, link_margin, DURATION), .fallback = "6h", .min = SECOND, .max = DAY,
     .doc = "A signed link lasts twice as long as its media plays, and this much more."},
    {SETTING(media_settings_t, ffmpeg, PATH), .fallback = "/usr/bin/ffmpeg",
     .doc = "The program that converts uploads."},
    {SETTING(media_settings_t, ffprobe, PATH), .fallback = "/usr/bin/ffprobe",
     .doc = "The program that examines them."},
    {SETTING(media_settings_t, jobs, NUMBER), .fallback = "1", .min = 1, .max = 64,
     .doc = "Uploads over 16 MiB that one transcoder converts at once. It converts as many "
            "smaller ones beside them."},
    {SETTING(media_settings_t, threads, NUMBER), .fallback = "2", .min = 1, .max = 64,
     .doc = "Threads of one ffmpeg."},
    {SETTING(media_settings_t, memory, SIZE), .fallback = "2G", .min = 1 << 20,
     .doc = "Memory of one ffmpeg."},
    {SETTING(media_settings_t, patience, DURATION), .fallback = "2m", .min = SECOND,
     .doc = "An ffmpeg that reports no progress for this long is ended, and its upload fails."},
    {SETTING(media_settings_t, time_limit, DURATION), .fallback = "6h", .min = SECOND,
     .doc = "The same for one that runs this long."},
    {SETTING(media_settings_t, deadline, DURATION), .fallback = "1d", .min = SECOND,
     .doc = "An upload that is not ready by this age fails, whatever it was waiting for."},
    {SETTING(media_settings_t, max_duration, DURATION), .fallback = "24h", .min = SECOND,
     .max = 3 * DAY, .doc = "The longest audio or video."},
    {SETTING(media_settings_t, video_size, NUMBER), .fallback = "1920", .min = 16, .max = 4096,
     .doc = "Video is scaled down until its longer side has at most this many pixels."},
    {SETTING(media_settings_t, image_size, NUMBER), .fallback = "3000", .min = 16, .max = 8192,
     .doc = "The same for images."},
    {SETTING(media_settings_t, thumbnail_size, NUMBER), .fallback = "720", .min = 16, .max = 4096,
     .doc = "The same for thumbnails."},
    {},
};

const settings_section_t media_section = {
    .name = "media",
    .doc = "Uploads, transcoding and playback.",
    .values = &media_settings,
    .settings = media_keys,
};

#define BUCKET_SETTING(member, kind) \
    .name = #member, .type = SETTING_##kind, .offset = offsetof(s3_settings_t, bucket.member)

static const setting_t s3_keys[] = {
    {BUCKET_SETTING(url, TEXT),
     .doc = "The bucket, as https://BUCKET.HOST or https://HOST/BUCKET. A further path is a "
            "prefix for all keys."},
    {SETTING(s3_settings_t, public_url, TEXT),
     .doc = "The same bucket as players reach it, if not by `url`."},
    {BUCKET_SETTING(region, TEXT), .fallback = "us-east-1", .min = 1,
     .doc = "The region that requests are signed for."},
    {BUCKET_SETTING(access_key, TEXT), .doc = "The id of a key that may get, put and delete."},
    {BUCKET_SETTING(secret_key, TEXT), .doc = "Its secret."},
    {BUCKET_SETTING(ca_file, PATH), .doc = "Roots for `url`, instead of the system's."},
    {SETTING(s3_settings_t, local_size, SIZE), .fallback = "4G",
     .doc = "How much of the hottest media each host also keeps on its own disk."},
    {},
};

static bool is_bucket_url(const char *url)
{
    return url_check(str_from(url)) == nullptr && strpbrk(url, "?#@") == nullptr;
}

static bool check_s3(task_t *task, const char *, void *)
{
    const bucket_t *bucket = &s3_settings.bucket;

    if (media_settings.store != STORE_S3) {
        return bucket->url == nullptr ||
               FAIL(task, PROBLEM_INVALID_FIELD, "url has no effect unless [media] store is s3");
    }
    if (bucket->url == nullptr || bucket->access_key == nullptr || bucket->secret_key == nullptr) {
        return FAIL(task, PROBLEM_MISSING_FIELD,
                    "url, access_key and secret_key are needed when [media] store is s3");
    }
    return (is_bucket_url(bucket->url) &&
            (s3_settings.public_url == nullptr || is_bucket_url(s3_settings.public_url))) ||
           FAIL(task, PROBLEM_INVALID_FIELD,
                "url and public_url must be http or https URLs of a host and a path alone");
}

const settings_section_t s3_section = {
    .name = "s3",
    .doc = "The bucket for `[media] store = s3`: Amazon's, or any that speaks its protocol.",
    .values = &s3_settings,
    .settings = s3_keys,
    .check = check_s3,
};
