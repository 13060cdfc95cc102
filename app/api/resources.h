/* Every route there is. */
#pragma once

#include "api/route.h"

extern const route_t user_routes[];
extern const route_t session_routes[];
extern const route_t item_routes[];
extern const route_t comment_routes[];
extern const route_t group_routes[];
extern const route_t relation_routes[];
extern const route_t list_routes[];
extern const route_t moderation_routes[];
extern const route_t upload_routes[];
extern const route_t playback_routes[];
extern const route_t device_routes[];
extern const route_t device_report_routes[];
extern const route_t push_send_routes[];
extern const route_t push_status_routes[];
extern const route_t push_routes[];
extern const route_t audience_routes[];
extern const route_t topic_routes[];
extern const route_t push_preference_routes[];
extern const route_t gorush_routes[];
extern const route_t callback_routes[];
extern const route_t monitoring_routes[];
extern const route_t system_routes[];

/* Start with a zeroed one. */
typedef struct {
    const resource_t *resource;
    const route_t *route;
} route_walk_t;

/* Moves to the next route. False after the last. */
bool route_walk(route_walk_t *walk);
