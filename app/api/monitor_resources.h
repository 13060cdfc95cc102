/* Metrics and alerts. */
#pragma once

#include "api/route.h"

extern const resource_t monitor_resources[];
