#include "api/resources.h"

#include "api/media_resources.h"
#include "api/monitor_resources.h"
#include "api/push_resources.h"
#include "api/vendor_resources.h"

static const resource_t social_resources[] = {
    {"Users", user_routes},       {"Sessions", session_routes},      {"Items", item_routes},
    {"Comments", comment_routes}, {"Groups", group_routes},          {"Relations", relation_routes},
    {"Lists", list_routes},       {"Moderation", moderation_routes}, {0},
};

static const resource_t system_resources[] = {{"System", system_routes}, {0}};

static const resource_t *const tables[] = {
    social_resources, media_resources,   push_resources,
    vendor_resources, monitor_resources, system_resources,
};

bool route_walk(route_walk_t *walk)
{
    if (walk->route != NULL && (++walk->route)->path != NULL) {
        return true;
    }

    walk->resource = walk->resource != NULL ? walk->resource + 1 : tables[0];
    while (walk->resource->name == NULL) {
        if (++walk->table == COUNT_OF(tables)) {
            return false;
        }
        walk->resource = tables[walk->table];
    }
    walk->route = walk->resource->routes;
    return true;
}
