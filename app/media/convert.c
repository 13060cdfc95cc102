#include "media/convert.h"

#include <inttypes.h>
#include <unistd.h>

#include "media/disk.h"
#include "media/probe.h"
#include "media/settings.h"

/* What every player takes. ffmpeg converts only what is not among them. */
#define AUDIO_FILTER \
    "aformat=sample_rates=48000|44100|32000|24000|22050|16000:channel_layouts=stereo|mono"

constexpr int MOST_BITS_COPIED = 330000; /* a second */
constexpr int EXIT_ON_SIGNAL = 255;

typedef struct {
    task_t *task;
    const conversion_t *files;
    probe_t source;
    args_t args; /* of the run that is being put together */
} job_t;

static const char *number(const job_t *job, int64_t value)
{
    return str_printf(&job->task->arena, "%" PRId64, value).ptr;
}

static void begin_run(job_t *job, const char *input, usec_t seek)
{
    const char *threads = number(job, media_settings.threads);

    job->args = (args_t){};
    ARGS_ADD(&job->args, media_settings.ffmpeg, "-nostdin", "-v", "error", "-progress", "pipe:1",
             "-filter_threads", threads, "-threads", threads);
    if (seek > 0) {
        ARGS_ADD(&job->args, "-ss", str_printf(&job->task->arena, "%" PRId64 "us", seek).ptr);
    }
    probe_add_input(&job->task->arena, &job->args, input);

    /* Metadata is where a camera says where it was. */
    ARGS_ADD(&job->args, "-threads", threads, "-map_metadata", "-1", "-map_chapters", "-1");
}

/* The last thing that ffmpeg said, less the paths and addresses that it starts lines with. */
static str_t last_complaint(str_t errors)
{
    str_t last = STR("it gave no reason");

    while (errors.len > 0) {
        const str_t line = str_trim(str_cut(&errors, '\n'));

        if (line.len > 0 && !str_contains(line, STR("/")) && line.ptr[0] != '[') {
            last = line;
        }
    }
    return last;
}

static bool finish_run(job_t *job, const char *output)
{
    task_t *task = job->task;
    process_result_t result;

    ARGS_ADD(&job->args, str_printf(&task->arena, "file:%s", output).ptr);
    if (!process_run(task, &job->args, job->files->pulse, &result)) {
        return false;
    }

    /* Some versions end with status 0 all the same. */
    if (str_contains(result.errors, STR("No space left on device")) ||
        str_contains(result.errors, STR("Disk quota exceeded"))) {
        return FAIL(task, PROBLEM_STORAGE_FULL, "ffmpeg ran out of room in %s", media_settings.dir);
    }
    if (result.status == EXIT_ON_SIGNAL) {
        return FAIL(task, PROBLEM_INTERNAL, "ffmpeg was told to stop");
    }
    return (result.status == 0 && access(output, F_OK) == 0) ||
           FAIL(task, PROBLEM_MALFORMED, "the file is damaged, or ffmpeg cannot convert it: %.*s",
                STR_ARG(last_complaint(result.errors)));
}

/* Scales down, and never up, to sides that are multiples of `step`. H.264 needs even ones. */
static const char *fit_filter(const job_t *job, int64_t side, int step)
{
    arena_t *arena = &job->task->arena;
    const char *share = str_printf(arena, "min(%" PRId64 ",max(iw,ih))/max(iw,ih)", side).ptr;

    return str_printf(arena, "scale=w='%d*max(1,trunc(iw*%s/%d))':h='%d*max(1,trunc(ih*%s/%d))'",
                      step, share, step, step, share, step)
        .ptr;
}

/* AAC that any player takes is copied, which loses nothing and takes no time. */
static void add_audio(job_t *job)
{
    const stream_t *audio = &job->source.audio;

    ARGS_ADD(&job->args, "-map", audio->selector);
    if (str_is(audio->codec, "aac") && str_is(audio->profile, "LC") && audio->channels <= 2 &&
        audio->bit_rate <= MOST_BITS_COPIED) {
        ARGS_ADD(&job->args, "-c:a", "copy");
    } else {
        ARGS_ADD(&job->args, "-af", AUDIO_FILTER, "-c:a", "aac", "-aac_coder", "fast", "-b:a",
                 audio->channels == 1 ? "80k" : "128k");
    }
}

static void add_video(job_t *job)
{
    ARGS_ADD(&job->args, "-map", job->source.video.selector, "-vf",
             fit_filter(job, media_settings.video_size, 2), "-fpsmax", "60", "-pix_fmt", "yuv420p",
             "-c:v", "libx264", "-preset", "veryfast", "-crf", "23", "-maxrate", "6M", "-bufsize",
             "12M");
}

static bool check_duration(task_t *task, usec_t duration)
{
    return duration <= media_settings.max_duration ||
           FAIL(task, PROBLEM_MALFORMED, "audio and video may last %" PRId64 " s",
                media_settings.max_duration / SECOND);
}

/* A file can understate its duration, so the run is cut off where the result is sure to fail. */
static bool make_mp4(job_t *job)
{
    begin_run(job, job->files->source, 0);
    if (job->source.video.selector != nullptr) {
        add_video(job);
    }
    if (job->source.audio.selector != nullptr) {
        add_audio(job);
    }
    ARGS_ADD(&job->args, "-t", number(job, media_settings.max_duration / SECOND + 2), "-movflags",
             "+faststart", "-f", "mp4");
    return check_duration(job->task, job->source.duration) && finish_run(job, job->files->result);
}

static bool finish_picture(job_t *job, const char *stream, int64_t side, media_format_t format,
                           const char *output)
{
    ARGS_ADD(&job->args, "-map", stream, "-vf", fit_filter(job, side, 1), "-frames:v", "1", "-f",
             "image2", "-update", "1");
    if (format == FORMAT_PNG) {
        ARGS_ADD(&job->args, "-c:v", "png", "-pred", "mixed");
    } else {
        ARGS_ADD(&job->args, "-c:v", "mjpeg", "-q:v", "3", "-pix_fmt", "yuvj420p");
    }
    return finish_run(job, output);
}

static bool make_image(job_t *job, media_format_t format)
{
    begin_run(job, job->files->source, 0);
    return finish_picture(job, job->source.video.selector, media_settings.image_size, format,
                          job->files->result);
}

/* Media plays without a thumbnail, so artwork that is broken is passed over. */
static bool make_thumbnail(job_t *job, media_t *media)
{
    const conversion_t *files = job->files;
    const char *stream = media->kind == MEDIA_AUDIO ? job->source.artwork.selector : "0:v";

    if (stream == nullptr) {
        return true;
    }

    /* A video's very first frame is often black. */
    begin_run(job, media->kind == MEDIA_AUDIO ? files->source : files->result,
              media->duration_ms * MILLISECOND > 2 * SECOND && media->kind == MEDIA_VIDEO ? SECOND
                                                                                          : 0);
    media->has_thumbnail =
        finish_picture(job, stream, media_settings.thumbnail_size, media->format, files->thumbnail);
    return media->has_thumbnail || task_excuse(job->task, PROBLEM_MALFORMED);
}

static void choose_format(const probe_t *source, media_t *media)
{
    const stream_t *video = &source->video;

    if (source->is_image) {
        const bool is_drawn = str_contains(video->codec, STR("png")) ||
                              str_is(video->pixel_format, "yuva420p") ||
                              str_is(video->pixel_format, "argb");

        media->kind = MEDIA_IMAGE;
        media->format = is_drawn ? FORMAT_PNG : FORMAT_JPEG;
    } else {
        media->kind = video->selector != nullptr ? MEDIA_VIDEO : MEDIA_AUDIO;
        media->format = video->selector != nullptr ? FORMAT_MP4 : FORMAT_M4A;
    }
}

/* The facts come from the result, since an upload's own can be guesses or lies. */
static bool describe_result(const job_t *job, media_t *media)
{
    task_t *task = job->task;
    probe_t result = {};

    if (!probe_file(task, job->files->result, job->files->pulse, &result) &&
        !task_excuse(task, PROBLEM_MALFORMED)) {
        return false;
    }
    if (media->kind == MEDIA_IMAGE ? result.video.width == 0 : result.duration == 0) {
        return FAIL(task, PROBLEM_MALFORMED, "nothing in the file can be decoded");
    }

    media->duration_ms = media->kind == MEDIA_IMAGE ? 0 : howmany(result.duration, MILLISECOND);
    media->width = result.video.width;
    media->height = result.video.height;
    return check_duration(task, result.duration) &&
           disk_size(task, job->files->result, &media->size);
}

bool convert(task_t *task, const conversion_t *conversion, media_t *media)
{
    job_t job = {.task = task, .files = conversion};

    if (!probe_file(task, conversion->source, conversion->pulse, &job.source)) {
        return false;
    }
    choose_format(&job.source, media);
    return (media->kind == MEDIA_IMAGE ? make_image(&job, media->format) : make_mp4(&job)) &&
           describe_result(&job, media) && make_thumbnail(&job, media);
}
