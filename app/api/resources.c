#include "api/resources.h"

static const resource_t resources[] = {
    {"Users", user_routes},
    {"Sessions", session_routes},
    {"Items", item_routes},
    {"Comments", comment_routes},
    {"Groups", group_routes},
    {"Relations", relation_routes},
    {"Lists", list_routes},
    {"Moderation", moderation_routes},
    {"Media", upload_routes},
    {"Playback", playback_routes},
    {"Devices", device_routes},
    {"Device reports", device_report_routes},
    {"Sending pushes", push_send_routes},
    {"Push status", push_status_routes}, /* before the route that would take it for an id */
    {"Following pushes", push_routes},
    {"Saved audiences", audience_routes},
    {"Topics", topic_routes},
    {"Push preferences", push_preference_routes},
    {"gorush", gorush_routes},
    {"Callbacks", callback_routes},
    {"Monitoring", monitoring_routes},
    {"System", system_routes},
    {},
};

bool route_walk(route_walk_t *walk)
{
    if (walk->route != nullptr && walk->route[1].path != nullptr) {
        walk->route++;
        return true;
    }

    walk->resource = walk->resource != nullptr ? walk->resource + 1 : resources;
    walk->route = walk->resource->routes;
    return walk->resource->name != nullptr;
}
