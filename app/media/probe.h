/* What a file holds, as ffprobe finds it. */
#pragma once

#include "media/process.h"

typedef struct {
    const char *selector; /* for ffmpeg's -map; null if the file has no such stream */
    str_t codec;
    str_t profile;
    str_t pixel_format;
    int64_t bit_rate; /* 0 if unknown */
    int64_t channels;
    int64_t width;
    int64_t height;
} stream_t;

/* The first stream of each kind. */
typedef struct {
    bool is_image;
    usec_t duration; /* 0 if unknown */
    stream_t audio;
    stream_t video;
    stream_t artwork;
} probe_t;

/* Adds the arguments with which ffmpeg and ffprobe read this file and nothing else. */
void probe_add_input(arena_t *arena, args_t *args, const char *path);

/* PROBLEM_MALFORMED if the file is none of the formats that are allowed. */
[[nodiscard]] bool probe_file(task_t *task, const char *path, pulse_t *pulse, probe_t *probe);
