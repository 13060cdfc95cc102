#include "api/media_resources.h"

const resource_t media_resources[] = {
    {"Media", upload_routes},
    {"Playback", playback_routes},
    {0},
};
