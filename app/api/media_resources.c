#include "api/media_resources.h"

const resource_t media_resources[] = {{0}};
