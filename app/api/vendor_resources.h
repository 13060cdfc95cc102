/* Routes in other parties' formats. */
#pragma once

#include "api/route.h"

extern const resource_t vendor_resources[];

extern const route_t gorush_routes[];
extern const route_t callback_routes[];
