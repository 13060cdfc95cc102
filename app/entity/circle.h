/* A user's ties to others, as one cached record: all that visibility and the feed need to know. */
#pragma once

#include "cache/cache.h"

/* Each list is sorted. */
typedef struct {
    ids_t following;
    ids_t groups;
    ids_t blocked; /* by the user, or blocking the user */
    ids_t muted;

    /* The user, if so many block them that `blocked` has only the newest of those. Else 0. */
    uint64_t unlisted_blockers_of;
} circle_t;

/* User 0 has an empty circle. */
[[nodiscard]] bool circle_get(task_t *task, uint64_t user, circle_t *circle);

/* Sets to null the record of each of these users who blocks the circle's, but is not listed. */
[[nodiscard]] bool circle_drop_blockers(task_t *task, const circle_t *circle, ids_t ids,
                                        const void **users);

void circle_outdate(task_t *task, uint64_t user);
