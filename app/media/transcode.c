#include "media/transcode.h"

#include <inttypes.h>

#include "base/log.h"
#include "base/service.h"
#include "media/blob.h"
#include "media/convert.h"
#include "media/disk.h"
#include "media/lifecycle.h"
#include "media/settings.h"

constexpr usec_t LEASE = 10 * SECOND;
constexpr usec_t RENEWAL_INTERVAL = 2 * SECOND;
constexpr int64_t SMALL_SIZE = 16 * MIB;

/* A file that kills whatever reads it is given up after this many runs. */
constexpr int MOST_RUNS = 3;

/* A database that is away for a while is no reason to throw an hour's work away. */
static bool keep_lease(task_t *task)
{
    static thread_local usec_t next_renewal;

    if (clock_steady() < next_renewal) {
        return blob_until_stopped(task);
    }
    next_renewal = clock_steady() + RENEWAL_INTERVAL;
    return chore_renew(task) || task_excuse(task, PROBLEM_UNAVAILABLE);
}

static bool store_file(task_t *task, uint64_t id, blob_t blob, const char *path)
{
    return chore_renew(task) &&
           blob_store()->put(task, blob_key(&task->arena, id, blob), path, keep_lease);
}

static bool transcode(task_t *task, const media_t *upload)
{
    const uint64_t id = upload->id;
    const conversion_t files = {disk_scratch(task, id), disk_scratch(task, id),
                                disk_scratch(task, id), keep_lease};
    media_t media = {.id = id, .state = MEDIA_READY};

    return disk_require_room(task, upload->size) &&
           blob_store()->get(task, blob_key(&task->arena, id, BLOB_SOURCE), files.source,
                             keep_lease) &&
           convert(task, &files, &media) &&
           store_file(task, id, blob_result(&media), files.result) &&
           (!media.has_thumbnail ||
            store_file(task, id, blob_thumbnail(&media), files.thumbnail)) &&
           lifecycle_settle(task, &media);
}

typedef struct {
    uint64_t id;
    const char *reason; /* or null */
} delay_t;

static bool note_delay(task_t *task, void *arg)
{
    const delay_t *delay = arg;

    db_queue(task, SQL("UPDATE media SET runs = runs - 1, reason = ? WHERE id = ? AND state = ?",
                       sql_or_null(str_from(delay->reason)), delay->id, MEDIA_PROCESSING));
    entity_outdate(task, &media_entity, delay->id);
    return true;
}

/* Only a death counts against the file. Whatever else stopped the run is waited out. */
static bool handle_failure(task_t *task, uint64_t id, bool *more)
{
    const problem_t cause = task->problem;
    delay_t delay = {id, cause.kind == PROBLEM_STORAGE_FULL
                             ? "the server is out of room for media"
                             : "a service that processing needs is not answering"};

    if (cause.kind == PROBLEM_MALFORMED) {
        log_notice("media_failed", "media %" PRIu64 ": %s", id, cause.detail);
        return lifecycle_fail(task, id, str_from(cause.detail));
    }
    if (service_stopping() || cause.kind == PROBLEM_CONFLICT) {
        delay.reason = nullptr;
        *more = true;
    }
    if (cause.kind != PROBLEM_INTERNAL && !txn_run(task, note_delay, &delay)) {
        return false;
    }
    task->problem = cause;
    return *more;
}

static bool step(task_t *task, uint64_t id, uint32_t, bool *more)
{
    const media_t *upload = media_read(task, id);
    uint64_t started = 0;

    if ((upload == nullptr && !task_excuse(task, PROBLEM_NOT_FOUND)) ||
        !db_exec(task, &started,
                 SQL("UPDATE media SET runs = runs + 1 WHERE id = ? AND state = ? AND runs < ?", id,
                     MEDIA_PROCESSING, MOST_RUNS))) {
        return false;
    }

    /* What an earlier run left. */
    disk_sweep(&task->arena, DISK_WORK, str_printf(&task->arena, "%" PRIu64 "-*", id).ptr, 0);

    /* If it is gone or has its verdict, this only has stray files removed. */
    if (upload == nullptr || started == 0) {
        return lifecycle_fail(task, id, STR("the transcoder died each time that it read the file"));
    }
    return transcode(task, upload) || handle_failure(task, id, more);
}

static const chore_kind_t small_chore = {.name = "transcode_small", .lease = LEASE, .step = step};
static const chore_kind_t large_chore = {.name = "transcode", .lease = LEASE, .step = step};

void transcode_queue(task_t *task, const media_t *media)
{
    chore_add(task, media->size <= SMALL_SIZE ? &small_chore : &large_chore, media->id,
              clock_now());
}

void transcode_start(void)
{
    for (int64_t job = 0; job < media_settings.jobs; job++) {
        chore_work_on(&small_chore);
        chore_work_on(&large_chore);
    }
}
