#include "api/push_resources.h"

const resource_t push_resources[] = {
    {"Devices", device_routes},
    {"Sending pushes", push_send_routes},
    {"Push status", push_status_routes}, /* before the route that would take it for an id */
    {"Following pushes", push_routes},
    {"Audiences and topics", audience_routes},
    {"Push preferences", push_preference_routes},
    {0},
};
