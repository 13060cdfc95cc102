/* Who is asking. */
#pragma once

#include "base/core.h"

/* What a server key may do. The bits are stored: never change or reuse one. */
typedef enum {
    SCOPE_READ = 1 << 0,     /* read anything, private or not */
    SCOPE_WRITE = 1 << 1,    /* change accounts and content */
    SCOPE_DEVICES = 1 << 2,  /* bind, look up, count and retire devices */
    SCOPE_PUSH = 1 << 3,     /* send, follow and trace pushes */
    SCOPE_MODERATE = 1 << 4, /* reports, takedowns, bans and reset codes */
    SCOPE_METRICS = 1 << 5,
    SCOPE_ALL = (1 << 6) - 1,
} scope_t;

/* A zeroed viewer is anonymous. */
typedef struct {
    uint64_t user;    /* signed in, or the one that a server key acts as */
    uint64_t session; /* when signed in with a session token */
    uint64_t key;     /* when a server key was used */
    uint32_t scopes;  /* of that key */
} viewer_t;

/* A server key that acts as nobody sees everything and may change anything, within its scopes. */
static inline bool viewer_is_server(const viewer_t *viewer)
{
    return viewer->key != 0 && viewer->user == 0;
}

static inline bool viewer_owns(const viewer_t *viewer, uint64_t owner)
{
    return viewer_is_server(viewer) || (viewer->user != 0 && viewer->user == owner);
}
