/* Uploads and playback. */
#pragma once

#include "api/route.h"

extern const resource_t media_resources[];

extern const route_t upload_routes[];
extern const route_t playback_routes[];
