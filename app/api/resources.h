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
extern const route_t system_routes[];

/* Start with a zeroed one. */
typedef struct {
    size_t table;
    const resource_t *resource;
    const route_t *route;
} route_walk_t;

/* Moves to the next route. False after the last. */
bool route_walk(route_walk_t *walk);
