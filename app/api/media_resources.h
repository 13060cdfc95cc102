/* Uploads and playback. */
#pragma once

#include "api/route.h"

extern const resource_t media_resources[];
