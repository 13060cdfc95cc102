#include "entity/attachment.h"

#include "entity/events.h"

static bool holds(const item_t *item, uint64_t media)
{
    return item->media_id == media || item->cover_id == media;
}

static void detach(task_t *task, const item_t *item, uint64_t media)
{
    if (media != 0) {
        db_queue(task, SQL("DELETE FROM attachments WHERE media_id = ? AND item_id = ?", media,
                           item->id));
        event_record(task, (event_t){.type = EVENT_MEDIA_DETACHED,
                                     .actor = item->author_id,
                                     .subject = media,
                                     .detail = item->id});
    }
}

void attachment_remove(task_t *task, const item_t *items, size_t count)
{
    for (const item_t *item = items; item < items + count; item++) {
        detach(task, item, item->media_id);
        detach(task, item, item->cover_id);
    }
}

void attachment_add(task_t *task, const item_t *items, size_t count)
{
    sql_t rows = sql_new(&task->arena);

    for (const item_t *item = items; item < items + count; item++) {
        if (item->media_id != 0) {
            sql_join(&rows, ",", SQL("(?,?)", item->media_id, item->id));
        }
        if (item->cover_id != 0) {
            sql_join(&rows, ",", SQL("(?,?)", item->cover_id, item->id));
        }
    }
    if (!sql_is_empty(&rows)) {
        db_queue(task, SQL("INSERT IGNORE INTO attachments (media_id, item_id) VALUES ?", &rows));
    }
}

static bool is_no_image(const media_t *media)
{
    return media->state == MEDIA_READY && media->kind != MEDIA_IMAGE;
}

static bool check_choice(task_t *task, const item_t *item, uint64_t id, bool is_cover)
{
    const char *field = is_cover ? "cover" : "media";
    const void **found = entity_lock_all(task, &media_entity, IDS_ONE(id));
    const media_t *media = found != nullptr ? found[0] : nullptr;

    if (media == nullptr || media->owner_id != item->author_id) {
        return found != nullptr &&
               FAIL_FIELD(task, PROBLEM_NOT_FOUND, field, "the item's author has no such media");
    }
    if (is_cover && is_no_image(media)) {
        return FAIL_FIELD(task, PROBLEM_INVALID_FIELD, field, "a cover must be an image");
    }
    return media->state == MEDIA_READY || item->published_at == 0 ||
           FAIL_FIELD(task, PROBLEM_CONFLICT, field,
                      "an item that was published takes only media that is ready");
}

bool attachment_change(task_t *task, const item_t *from, const item_t *to)
{
    const bool new_media = to->media_id != from->media_id;
    const bool new_cover = to->cover_id != from->cover_id;

    if ((new_media && to->media_id != 0 && !check_choice(task, to, to->media_id, false)) ||
        (new_cover && to->cover_id != 0 && !check_choice(task, to, to->cover_id, true))) {
        return false;
    }

    if (!holds(to, from->media_id)) {
        detach(task, from, from->media_id);
    }
    if (!holds(to, from->cover_id)) {
        detach(task, from, from->cover_id);
    }
    attachment_add(task, to, new_media || new_cover ? 1 : 0);
    return true;
}

bool attachment_state(task_t *task, const item_t *item, media_state_t *state)
{
    const ids_t ids = {.at = (uint64_t[]){item->media_id, item->cover_id}, .count = 2};

    *state = MEDIA_READY;
    if (item->media_id == 0 && item->cover_id == 0) {
        return true;
    }

    const void **found = entity_lock_all(task, &media_entity, ids);

    for (size_t i = 0; found != nullptr && i < ids.count && *state != MEDIA_FAILED; i++) {
        const media_t *media = found[i];

        if (ids.at[i] == 0) {
            continue;
        }
        if (media == nullptr || (media->id == item->cover_id && is_no_image(media))) {
            *state = MEDIA_FAILED;
        } else if (media->state != MEDIA_READY) {
            *state = media->state;
        }
    }
    return found != nullptr;
}

bool attachment_holders(task_t *task, uint64_t media, size_t most, ids_t *items)
{
    return db_select_ids(
        task, items,
        SQL("SELECT item_id FROM attachments WHERE media_id = ? LIMIT ?", media, most));
}

const void **attachment_get(task_t *task, const seen_item_t *seen, size_t count)
{
    const ids_t ids = {.at = ARENA_NEW(&task->arena, uint64_t, 2 * count), .count = 2 * count};
    bool any = false;

    for (size_t i = 0; i < count; i++) {
        if (seen[i].item != nullptr) {
            ids.at[2 * i] = seen[i].item->media_id;
            ids.at[2 * i + 1] = seen[i].item->cover_id;
            any |= seen[i].item->media_id != 0 || seen[i].item->cover_id != 0;
        }
    }
    return any ? entity_get_all(task, &media_entity, ids)
               : ARENA_NEW(&task->arena, const void *, ids.count);
}
