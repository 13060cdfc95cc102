#include "media/playback.h"

#include "base/pack.h"
#include "entity/account.h"
#include "entity/attachment.h"
#include "entity/server_key.h"
#include "media/disk.h"
#include "media/settings.h"

#define LINK_PURPOSE STR("playback link")

static const media_t *if_ready(const media_t *media)
{
    return media != nullptr && media->state == MEDIA_READY ? media : nullptr;
}

static playable_t *open_seen(task_t *task, const seen_item_t *seen, size_t count)
{
    const void **attached = seen != nullptr ? attachment_get(task, seen, count) : nullptr;
    playable_t *playables = ARENA_NEW(&task->arena, playable_t, count);

    for (size_t i = 0; attached != nullptr && i < count; i++) {
        playables[i] =
            (playable_t){seen[i].item, if_ready(attached[2 * i]), if_ready(attached[2 * i + 1])};
    }
    return attached != nullptr ? playables : nullptr;
}

bool playback_open(task_t *task, const viewer_t *viewer, uint64_t item, playable_t *playable)
{
    const playable_t *opened = open_seen(task, see_item(task, viewer, item), 1);

    if (opened != nullptr) {
        *playable = *opened;
    }
    return opened != nullptr;
}

playable_t *playback_open_public(task_t *task, ids_t items)
{
    return open_seen(task, see_items(task, &(sight_t){}, items), items.count);
}

/* Time to play it all at half speed, and to pause. */
static usec_t link_lifetime(const playable_t *playable)
{
    return media_settings.link_margin +
           (playable->media != nullptr ? 2 * playable->media->duration_ms * MILLISECOND : 0);
}

str_t playback_sign(arena_t *arena, const viewer_t *viewer, const playable_t *playable,
                    usec_t *expires_at)
{
    buf_t grant = {.arena = arena};
    buf_t token = {.arena = arena};

    *expires_at = roundup(clock_now() + link_lifetime(playable), SECOND);
    pack_number(&grant, playable->item->id);
    pack_number(&grant, (uint64_t)(*expires_at / SECOND));
    pack_number(&grant, viewer->user);
    pack_number(&grant, viewer_is_server(viewer));
    pack_number(&grant, viewer->key);
    crypto_seal(&token, LINK_PURPOSE, buf_str(&grant));
    return buf_str(&token);
}

static bool read_link(task_t *task, str_t token, uint64_t item, viewer_t *maker, uint64_t *key)
{
    unpack_t grant = {};

    if (!crypto_unseal(&task->arena, LINK_PURPOSE, token, &grant.rest) ||
        unpack_number(&grant) != item) {
        return FAIL_FIELD(task, PROBLEM_FORBIDDEN, "token", "the link was not made for this item");
    }
    if ((usec_t)unpack_number(&grant) * SECOND < clock_now()) {
        return FAIL_FIELD(task, PROBLEM_EXPIRED, "token", "the link has expired");
    }

    const uint64_t user = unpack_number(&grant);

    *maker = unpack_number(&grant) != 0 ? server_sight.viewer : (viewer_t){.user = user};
    *key = unpack_number(&grant);
    return true;
}

/*
 * A link grants no more than its maker may see now. What is public needs nothing known of the
 * maker, and so plays on while the database is away.
 */
bool playback_open_link(task_t *task, str_t token, uint64_t item, viewer_t *maker,
                        playable_t *playable)
{
    uint64_t key = 0;

    if (!read_link(task, token, item, maker, &key)) {
        return false;
    }
    return playback_open(task, &(viewer_t){}, item, playable) ||
           (task_excuse(task, PROBLEM_NOT_FOUND) && server_key_require_unrevoked(task, key) &&
            (maker->user == 0 || account_require_active(task, maker->user)) &&
            playback_open(task, maker, item, playable));
}

/* The key of a part's file, or null if the item has none. */
static const char *playback_key(arena_t *arena, const playable_t *playable, part_t part)
{
    const media_t *media =
        part != PART_MEDIA && playable->cover != nullptr ? playable->cover : playable->media;

    if (media == nullptr) {
        return nullptr;
    }
    if (part == PART_MEDIA || (part == PART_COVER && media->kind == MEDIA_IMAGE)) {
        return blob_key(arena, media->id, blob_result(media));
    }
    return media->has_thumbnail ? blob_key(arena, media->id, blob_thumbnail(media)) : nullptr;
}

static bool plays_elsewhere(const playable_t *playable, part_t part)
{
    return part == PART_MEDIA && playable->item->url.len > 0;
}

bool playback_has(arena_t *arena, const playable_t *playable, part_t part)
{
    return plays_elsewhere(playable, part) || playback_key(arena, playable, part) != nullptr;
}

bool playback_locate(task_t *task, const playable_t *playable, part_t part, const char *method,
                     bool is_remote, blob_place_t *place)
{
    const char *key = playback_key(&task->arena, playable, part);

    if (key != nullptr) {
        *place = blob_store()->locate(
            &task->arena, &(bucket_grant_t){method, key, clock_now(), link_lifetime(playable)},
            disk_is_seen_by_nginx(is_remote));
        return place->file.len == 0 || disk_require_nginx(task, is_remote);
    }
    if (plays_elsewhere(playable, part)) {
        *place = (blob_place_t){.url = playable->item->url};
        return true;
    }
    if (part == PART_MEDIA && playable->item->media_id != 0) {
        return FAIL(task, PROBLEM_CONFLICT, "the item's media is not ready");
    }
    return FAIL(task, PROBLEM_NOT_FOUND, "the item has no %s",
                part == PART_MEDIA ? "media and no url" : "picture");
}
