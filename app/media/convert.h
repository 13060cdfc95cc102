/* From an upload to what is served: AAC or H.264 in MP4, JPEG or PNG, without any metadata. */
#pragma once

#include "entity/media.h"
#include "http/bucket.h"

typedef struct {
    const char *source; /* three paths */
    const char *result;
    const char *thumbnail;
    pulse_t *pulse;
} conversion_t;

/* Describes the result in `media`. A file that is to blame gives PROBLEM_MALFORMED and why. */
[[nodiscard]] bool convert(task_t *task, const conversion_t *conversion, media_t *media);
