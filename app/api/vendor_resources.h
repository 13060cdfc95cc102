/* Routes in other parties' formats. */
#pragma once

#include "api/route.h"

extern const resource_t vendor_resources[];
