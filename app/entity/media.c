#include "entity/media.h"

#include "entity/user.h"

static const char *const state_names[] = {"processing", "ready", "failed", nullptr};
static const char *const kind_names[] = {"audio", "video", "image", nullptr};

const char *const media_content_types[] = {"audio/mp4", "video/mp4", "image/jpeg", "image/png",
                                           nullptr};

const field_t media_fields[] = {
    {FIELD(media_t, id, ID)},
    {FIELD(media_t, state, CHOICE), .choices = state_names},
    {FIELD(media_t, reason, TEXT), .flags = FIELD_NULLABLE,
     .doc = "Why it failed, or what its processing is waiting for."},
    {FIELD(media_t, kind, CHOICE), .flags = FIELD_NULLABLE, .choices = kind_names,
     .doc = "Known once it is ready."},
    {FIELD_NAMED("content_type", CHOICE), .flags = FIELD_NULLABLE, .choices = media_content_types,
     .offset = offsetof(media_t, format), .column = "format"},
    {FIELD(media_t, size, INT), .doc = "The bytes of the upload or, once it is ready, the result."},
    {FIELD(media_t, duration_ms, INT), .flags = FIELD_NULLABLE},
    {FIELD(media_t, width, INT), .flags = FIELD_NULLABLE},
    {FIELD(media_t, height, INT), .flags = FIELD_NULLABLE},
    {FIELD(media_t, has_thumbnail, BOOL),
     .doc = "Images and videos have one, and so does audio that came with artwork."},
    {FIELD(media_t, owner_id, ID), .flags = FIELD_HIDDEN},
    {},
};

const entity_t media_entity = {
    .table = "media",
    .fields = media_fields,
    .size = sizeof(media_t),
    .cache = {ENTITY_CACHE(media_entity, "media")},
};

/* Outside a transaction the lock ends with its statement. */
const media_t *media_read(task_t *task, uint64_t id)
{
    return entity_lock(task, &media_entity, id);
}

const media_t *media_lock(task_t *task, uint64_t id)
{
    uint64_t owner = 0;

    if (!db_select_number(task, &owner, SQL("SELECT owner_id FROM media WHERE id = ?", id))) {
        return nullptr;
    }
    entity_queue_lock(task, &user_entity, IDS_ONE(owner));
    return entity_lock(task, &media_entity, id);
}
