/* The resources of the push pool. */
#pragma once

#include "api/route.h"

extern const resource_t push_resources[];
