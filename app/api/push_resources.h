/* The resources of the push pool. */
#pragma once

#include "api/route.h"

extern const resource_t push_resources[];

extern const route_t device_routes[];
extern const route_t push_send_routes[];
extern const route_t push_status_routes[];
extern const route_t push_routes[];
extern const route_t audience_routes[];
extern const route_t push_preference_routes[];
