/* A user's ties to others, as one cached record: all that visibility and the feed need to know. */
#pragma once

#include "cache/cache.h"

/* Each list is sorted. */
typedef struct {
    ids_t following;
    ids_t groups;
    ids_t blocked; /* by the user, or blocking the user */
    ids_t muted;
} circle_t;

/* User 0 has an empty circle. */
MUST_CHECK bool circle_get(task_t *task, uint64_t user, circle_t *circle);

void circle_outdate(task_t *task, uint64_t user);
