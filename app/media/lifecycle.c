#include "media/lifecycle.h"

#include <inttypes.h>

#include "base/text.h"
#include "entity/attachment.h"
#include "entity/events.h"
#include "entity/item_write.h"
#include "entity/visibility.h"
#include "media/blob.h"
#include "media/hold.h"

constexpr usec_t LEASE = 20 * SECOND;
constexpr usec_t HOLD_PAUSE = 2 * SECOND;

constexpr int CLEAR_BATCH = 100;
constexpr int REASON_MAX = 400; /* bytes */

void lifecycle_charge(task_t *task, uint64_t owner, int64_t bytes)
{
    db_queue(task,
             SQL("UPDATE users SET media_bytes = media_bytes + ? WHERE id = ?", bytes, owner));
}

static bool is_needed(const media_t *media, blob_t blob)
{
    if (media == nullptr || media->state != MEDIA_READY) {
        return media != nullptr && media->state == MEDIA_PROCESSING;
    }
    return blob == blob_result(media) || (media->has_thumbnail && blob == blob_thumbnail(media));
}

static const chore_kind_t tidy_chore;

static bool tidy_later(task_t *task, void *id)
{
    chore_add(task, &tidy_chore, *(const uint64_t *)id, clock_now() + HOLD_PAUSE);
    return true;
}

/* It goes by the id alone, so it also finds what a crash left without a record. */
static bool tidy(task_t *task, uint64_t id, uint32_t, bool *)
{
    const media_t *media = media_read(task, id);
    bool ok = media != nullptr || task_excuse(task, PROBLEM_NOT_FOUND);

    if (ok && hold_is_on()) {
        return txn_run(task, tidy_later, &id);
    }
    for (blob_t blob = 0; ok && blob < BLOB_KINDS; blob++) {
        ok = is_needed(media, blob) || blob_store()->remove(task, blob_key(&task->arena, id, blob));
    }
    return ok;
}

static const chore_kind_t tidy_chore = {.name = "tidy_media", .lease = LEASE, .step = tidy};

static sql_arg_t number_or_null(int64_t number)
{
    return number > 0 ? sql_signed(number) : sql_raw("NULL");
}

static sql_t verdict_columns(task_t *task, const media_t *verdict)
{
    sql_t columns = sql_new(&task->arena);

    sql_add(&columns, SQL("state = ?, reason = ?, size = ?", verdict->state,
                          sql_or_null(verdict->reason), verdict->size));
    if (verdict->state == MEDIA_READY) {
        sql_add(&columns, SQL(", kind = ?, format = ?, duration_ms = ?, width = ?, height = ?, "
                              "has_thumbnail = ?",
                              verdict->kind, verdict->format, number_or_null(verdict->duration_ms),
                              number_or_null(verdict->width), number_or_null(verdict->height),
                              verdict->has_thumbnail));
    }
    return columns;
}

static bool settle(task_t *task, void *arg)
{
    const media_t *verdict = arg;
    const media_t *media = media_lock(task, verdict->id);

    if (media == nullptr && !task_excuse(task, PROBLEM_NOT_FOUND)) {
        return false;
    }
    if (media != nullptr && media->state == MEDIA_PROCESSING) {
        const sql_t columns = verdict_columns(task, verdict);

        entity_update(task, &media_entity, media->id, &columns);
        lifecycle_charge(task, media->owner_id, verdict->size - media->size);
    }
    chore_add(task, &tidy_chore, verdict->id, clock_now());
    return true;
}

bool lifecycle_settle(task_t *task, const media_t *verdict)
{
    return item_follow_media(task, verdict->id, settle, (void *)verdict);
}

bool lifecycle_fail(task_t *task, uint64_t id, str_t reason)
{
    return lifecycle_settle(
        task,
        &(media_t){.id = id, .state = MEDIA_FAILED, .reason = text_truncate(reason, REASON_MAX)});
}

static bool miss_deadline(task_t *task, uint64_t id, uint32_t, bool *)
{
    const media_t *media = media_read(task, id);

    if (media == nullptr || media->state != MEDIA_PROCESSING) {
        return media != nullptr || task_excuse(task, PROBLEM_NOT_FOUND);
    }
    return lifecycle_fail(task, id,
                          str_printf(&task->arena, "it was not processed in time%s%.*s",
                                     media->reason.len > 0 ? ": " : "", STR_ARG(media->reason)));
}

const chore_kind_t lifecycle_deadline_chore = {
    .name = "media_deadline", .lease = LEASE, .step = miss_deadline};

static void delete_locked(task_t *task, const media_t *media)
{
    db_queue(task, SQL("DELETE FROM media WHERE id = ?", media->id));
    entity_outdate(task, &media_entity, media->id);
    lifecycle_charge(task, media->owner_id, -media->size);
    chore_add(task, &tidy_chore, media->id, clock_now());
}

static bool delete_unattached(task_t *task, const viewer_t *viewer, uint64_t id)
{
    const media_t *media = media_lock(task, id);
    ids_t holders;

    if (media == nullptr || !attachment_holders(task, id, 1, &holders)) {
        return false;
    }
    if (!viewer_owns(viewer, media->owner_id)) {
        return entity_not_found(task, &media_entity);
    }
    if (holders.count > 0) {
        return FAIL(task, PROBLEM_CONFLICT, "item %" PRIu64 " has it attached", holders.at[0]);
    }
    delete_locked(task, media);
    return true;
}

bool lifecycle_delete(task_t *task, const viewer_t *viewer, uint64_t id)
{
    return entity_delete_once(task, viewer, id, delete_unattached);
}

static bool collect(task_t *task, uint64_t id, bool *)
{
    return delete_unattached(task, &server_sight.viewer, id) ||
           task_excuse(task, PROBLEM_NOT_FOUND) || task_excuse(task, PROBLEM_CONFLICT);
}

const chore_kind_t lifecycle_collect_chore = {
    .name = "collect_media", .lease = LEASE, .transaction = collect};

/* The user's items are hidden already, so what they have attached need not wait for them. */
static bool clear_owner(task_t *task, uint64_t owner, bool *more)
{
    ids_t ids;

    entity_queue_lock(task, &user_entity, IDS_ONE(owner));
    if (!db_select_ids(
            task, &ids,
            SQL("SELECT id FROM media WHERE owner_id = ? LIMIT ?", owner, CLEAR_BATCH))) {
        return false;
    }

    const void **locked = entity_lock_all(task, &media_entity, ids);

    for (size_t i = 0; locked != nullptr && i < ids.count; i++) {
        if (locked[i] != nullptr) {
            delete_locked(task, locked[i]);
        }
    }
    *more = ids.count > 0;
    return locked != nullptr;
}

static const chore_kind_t clear_owner_chore = {
    .name = "clear_media_owner", .lease = LEASE, .transaction = clear_owner};

static bool note_losses(task_t *task, const event_t *events, size_t count)
{
    for (const event_t *event = events; event < events + count; event++) {
        if (event->type == EVENT_MEDIA_DETACHED) {
            chore_add(task, &lifecycle_collect_chore, event->subject, clock_now());
        } else if (event->type == EVENT_USER_DELETED) {
            chore_add(task, &clear_owner_chore, event->subject, clock_now());
        }
    }
    return true;
}

void lifecycle_start_worker(void)
{
    static const event_consumer_t consumer = {.name = "media", .handle = note_losses};

    event_consume(&consumer);
    chore_work_on(&lifecycle_deadline_chore);
    chore_work_on(&lifecycle_collect_chore);
    chore_work_on(&clear_owner_chore);
    chore_work_on(&tidy_chore);
}
