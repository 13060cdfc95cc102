#include "media/probe.h"

#include "http/json.h"
#include "media/settings.h"

/* None of these can name another file or a URL, as playlists, concat scripts and patterns can. */
#define CONTAINERS "wav,aiff,caf,mp3,aac,flac,ogg,amr,mov,matroska,avi,mpegts"
#define IMAGES "jpeg_pipe,mjpeg,png_pipe,apng,webp_pipe"

/* Twice what a 50-megapixel camera makes. */
#define MAX_PIXELS "110000000"
#define MAX_STREAMS "64"

#define ENTRIES                                                    \
    "format=format_name,duration:stream_disposition=attached_pic:" \
    "stream=index,codec_type,codec_name,profile,pix_fmt,bit_rate,channels,width,height"

void probe_add_input(arena_t *arena, args_t *args, const char *path)
{
    ARGS_ADD(args, "-protocol_whitelist", "file", "-format_whitelist", (CONTAINERS "," IMAGES),
             "-max_pixels", MAX_PIXELS, "-max_streams", MAX_STREAMS, "-i",
             str_printf(arena, "file:%s", path).ptr);
}

/* ffprobe writes some numbers as strings, which json-c's getters read too. */
static int64_t number_in(json_object *object, const char *key)
{
    return json_object_get_int64(json_member(object, key));
}

static stream_t *slot_for(probe_t *probe, json_object *stream)
{
    const str_t type = json_str(json_member(stream, "codec_type"));

    if (json_member(stream, "codec_name") == nullptr) {
        return nullptr;
    }
    if (str_is(type, "video")) {
        return number_in(json_member(stream, "disposition"), "attached_pic") != 0 ? &probe->artwork
                                                                                  : &probe->video;
    }
    return str_is(type, "audio") && number_in(stream, "channels") > 0 ? &probe->audio : nullptr;
}

static void read_stream(arena_t *arena, probe_t *probe, json_object *stream)
{
    stream_t *slot = slot_for(probe, stream);

    if (slot != nullptr && slot->selector == nullptr) {
        *slot = (stream_t){
            .selector = str_printf(arena, "0:%d", (int)number_in(stream, "index")).ptr,
            .codec = json_str(json_member(stream, "codec_name")),
            .profile = json_str(json_member(stream, "profile")),
            .pixel_format = json_str(json_member(stream, "pix_fmt")),
            .bit_rate = number_in(stream, "bit_rate"),
            .channels = number_in(stream, "channels"),
            .width = number_in(stream, "width"),
            .height = number_in(stream, "height"),
        };
    }
}

static bool is_image_format(str_t name)
{
    for (str_t rest = STR(IMAGES); rest.len > 0;) {
        if (str_equal(str_cut(&rest, ','), name)) {
            return true;
        }
    }
    return false;
}

static void read_report(arena_t *arena, json_object *report, probe_t *probe)
{
    json_object *format = json_member(report, "format");
    json_object *streams = json_member(report, "streams");
    const double seconds = json_object_get_double(json_member(format, "duration"));

    probe->is_image = is_image_format(json_str(json_member(format, "format_name")));
    probe->duration = seconds > 0 ? (usec_t)(MIN(seconds, (double)INT32_MAX) * SECOND) : 0;
    for (size_t i = 0;
         json_object_is_type(streams, json_type_array) && i < json_object_array_length(streams);
         i++) {
        read_stream(arena, probe, json_object_array_get_idx(streams, i));
    }
}

bool probe_file(task_t *task, const char *path, pulse_t *pulse, probe_t *probe)
{
    args_t args = {};
    process_result_t result;
    json_object *report = nullptr;

    ARGS_ADD(&args, media_settings.ffprobe, "-v", "error", "-of", "json", "-show_entries",
             (ENTRIES));
    probe_add_input(&task->arena, &args, path);
    if (!process_run(task, &args, pulse, &result)) {
        return false;
    }

    *probe = (probe_t){};
    if (result.status == 0 && json_parse(task, result.output, &report)) {
        read_report(&task->arena, report, probe);
    }
    if (str_contains(result.errors, STR("exceeds specified max pixel count")) &&
        probe->audio.selector == nullptr) {
        return FAIL(task, PROBLEM_MALFORMED, "a picture may have " MAX_PIXELS " pixels");
    }
    return probe->audio.selector != nullptr || probe->video.selector != nullptr ||
           FAIL(task, PROBLEM_MALFORMED,
                "the file is not audio, video or an image in a supported format");
}
