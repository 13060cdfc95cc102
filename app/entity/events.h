/* What the entities tell the rest of Belfry. The numbers are stored: never change or reuse one. */
#pragma once

#include "store/event.h"

/* Imports and batch calls make no events for what they add. */
typedef enum {
    /*                            actor      subject    detail */
    EVENT_ITEM_PUBLISHED = 1,   /* author     item                */
    EVENT_ITEM_WITHDRAWN = 2,   /* author     item                   deleted or taken down */
    EVENT_LIVE_STARTED = 3,     /* author     item                   on an item already published */
    EVENT_LIVE_ENDED = 4,       /* author     item                */
    EVENT_FOLLOWED = 5,         /* follower   followee            */
    EVENT_UNFOLLOWED = 6,       /* follower   followee            */
    EVENT_LIKED = 7,            /* user       item                */
    EVENT_UNLIKED = 8,          /* user       item                */
    EVENT_COMMENTED = 9,        /* author     comment    item     */
    EVENT_COMMENT_DELETED = 10, /* author    comment    item     */
    EVENT_SESSION_ENDED = 11,   /* user       session             */
    EVENT_USER_DELETED = 12,    /* user       user                */
    /* 13 can be in a log, and means nothing. */
    EVENT_MEDIA_DETACHED = 14, /* author     media      item     */
} event_type_t;
