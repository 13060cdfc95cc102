/* What an item plays, and links that play it without a header. It reads only through the cache. */
#pragma once

#include "entity/item.h"
#include "media/blob.h"

typedef enum {
    PART_MEDIA,
    PART_COVER,     /* the item's cover, or else a picture of its media */
    PART_THUMBNAIL, /* the same, small */
    PARTS,
} part_t;

typedef struct {
    const item_t *item;
    const media_t *media; /* these two are null unless they are ready */
    const media_t *cover;
} playable_t;

/* PROBLEM_NOT_FOUND unless the viewer sees the item. */
[[nodiscard]] bool playback_open(task_t *task, const viewer_t *viewer, uint64_t item,
                                 playable_t *playable);

/* The same for whoever made a link. `maker` is then that viewer. */
[[nodiscard]] bool playback_open_link(task_t *task, str_t token, uint64_t item, viewer_t *maker,
                                      playable_t *playable);

/* Whether playback_locate() finds the part. */
bool playback_has(arena_t *arena, const playable_t *playable, part_t part);

/* `method` is the one that the player will use there. `is_remote` is of the nginx that asks. */
[[nodiscard]] bool playback_locate(task_t *task, const playable_t *playable, part_t part,
                                   const char *method, bool is_remote, blob_place_t *place);

/* A token that stands for the viewer, for this item alone. */
str_t playback_sign(arena_t *arena, const viewer_t *viewer, const playable_t *playable,
                    usec_t *expires_at);

/* What these items play for an anonymous viewer; `item` is null where hidden. Null on failure. */
playable_t *playback_open_public(task_t *task, ids_t items);
