#include "stack/backup/recovery.h"

#include <inttypes.h>
#include <stdio.h>

#include "entity/item_write.h"
#include "media/lifecycle.h"
#include "media/settings.h"
#include "media/transcode.h"
#include "push/job/control.h"
#include "store/event_log.h"
#include "store/hosts.h"
#include "store/id.h"

constexpr usec_t START_OF_2026 = 1767225600 * SECOND;

/* At the rates below, this keeps ids within their counter's 48 bits and positions within 52. */
constexpr usec_t LONGEST_LIFE = 60 * 365 * DAY;

constexpr int MICROSECONDS_AN_ID = 8;
constexpr int LOG_LEAP = 1 << 30;

/*
 * One backup may be restored twice, so a leap of a fixed length would land on what the first
 * restore went on to use. Both counters leap to a mark that rises with the clock, faster than any
 * deployment uses them up. With a clock that is wrong, or a counter past its mark, they go far
 * ahead.
 */
static bool leap(task_t *task)
{
    const usec_t since = clock_now() - START_OF_2026;
    const uint64_t mark = since > 0 && since < LONGEST_LIFE ? (uint64_t)since : 0;
    uint64_t position = 0;

    return id_leap_to(task, mark / MICROSECONDS_AN_ID) && event_log_position(task, &position) &&
           event_log_leap(task, position < mark ? mark - position : LOG_LEAP);
}

static bool queue_upload(task_t *task, void *id)
{
    const media_t *media = media_read(task, *(const uint64_t *)id);

    if (media == nullptr) {
        return task_excuse(task, PROBLEM_NOT_FOUND);
    }
    transcode_queue(task, media);
    db_queue(task,
             SQL("UPDATE chores SET due_at = ? WHERE kind = ? AND subject = ?",
                 clock_now() + media_settings.deadline, lifecycle_deadline_chore.name, media->id));
    return true;
}

/* The store may have taken an upload from the spool after the database was copied. */
static bool take_up_uploads(task_t *task, ids_t uploads)
{
    bool ok = true;

    for (size_t i = 0; ok && i < uploads.count; i++) {
        ok = txn_run(task, queue_upload, &uploads.at[i]);
    }
    return ok;
}

/* These were most likely published in the lost history, and their followers have been told. */
static bool silence_items(task_t *task, ids_t uploads)
{
    uint64_t silenced = 0;
    ids_t items;

    if (!db_select_ids(task, &items,
                       SQL("SELECT subject FROM chores WHERE kind = ? AND due_at <= ? UNION "
                           "SELECT item_id FROM attachments WHERE media_id IN (?)",
                           item_release_chore.name, clock_now(), uploads)) ||
        !db_exec(task, &silenced,
                 SQL("UPDATE items SET notify = 0 WHERE id IN (?) AND "
                     "(state = ? OR (state = ? AND publish_at <= ?))",
                     items, ITEM_PROCESSING, ITEM_SCHEDULED, clock_now()))) {
        return false;
    }
    if (silenced > 0) {
        printf("Items that were about to be published, and now will be without a push: %" PRIu64
               ".\n",
               silenced);
    }
    return true;
}

static bool pause_pushes(task_t *task)
{
    ids_t jobs;
    bool ok = db_select_ids(task, &jobs,
                            SQL("SELECT id FROM push_jobs WHERE id IN (SELECT job_id FROM "
                                "push_slices) AND control = ? AND finished_at = 0 AND due_at <= ?",
                                CONTROL_GO, clock_now()));

    for (size_t i = 0; ok && i < jobs.count; i++) {
        ok = job_control(task, jobs.at[i], CONTROL_PAUSED);
    }
    if (ok && jobs.count > 0) {
        printf("Pushes that may have gone out since the backup, and are paused: %zu. Resume or "
               "cancel them in the console.\n",
               jobs.count);
    }
    return ok;
}

/* The leap comes last, because it is also what outdates every cached record. */
bool recovery_run(task_t *task, bool resume_pushes)
{
    ids_t uploads;

    return db_select_ids(task, &uploads,
                         SQL("SELECT id FROM media WHERE state = ?", MEDIA_PROCESSING)) &&
           (resume_pushes || (pause_pushes(task) && silence_items(task, uploads))) &&
           take_up_uploads(task, uploads) && hosts_clear(task) && leap(task);
}
