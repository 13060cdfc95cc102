#include "media/roles.h"

#include "base/log.h"
#include "base/service.h"
#include "media/disk.h"
#include "media/hot.h"
#include "media/lifecycle.h"
#include "media/plays.h"
#include "media/settings.h"
#include "media/transcode.h"
#include "media/upload.h"

constexpr usec_t SPOOL_INTERVAL = 100 * MILLISECOND;
constexpr usec_t PLAYS_INTERVAL = 500 * MILLISECOND;
constexpr usec_t HOT_INTERVAL = SECOND;
constexpr usec_t SWEEP_INTERVAL = 10 * MINUTE;

static void add_duty(const char *name, usec_t interval,
                     bool (*step)(task_t *, const void *, bool *))
{
    service_add_duty(
        &(duty_t){.name = name, .work = WORK_BULK, .interval = interval, .step = step});
}

/* A source lies untouched in the work folder for as long as it is being converted. */
static bool sweep(task_t *task, const void *, bool *)
{
    if (!disk_open(task)) {
        return false;
    }
    disk_sweep(&task->arena, DISK_INCOMING, "*", HOUR);
    disk_sweep(&task->arena, DISK_WORK, "*", media_settings.time_limit + HOUR);
    return true;
}

bool media_run_transcoder(task_t *task)
{
    if (!disk_open(task)) {
        return false;
    }
    add_duty("sweep_media", SWEEP_INTERVAL, sweep);
    transcode_start();
    service_wait();
    return true;
}

void media_start_worker(void)
{
    lifecycle_start_worker();
    add_duty("prune_plays", SWEEP_INTERVAL, plays_prune);
}

/* A media folder that is broken fails uploads, and must not keep the pool from the rest. */
bool media_start_pool(task_t *)
{
    add_duty("sweep_media", SWEEP_INTERVAL, sweep);
    add_duty("spool", SPOOL_INTERVAL, upload_clear_spool);
    add_duty("count_plays", PLAYS_INTERVAL, plays_flush);
    if (media_settings.store != STORE_LOCAL) {
        add_duty("keep_hot_media", HOT_INTERVAL, hot_follow_list);
    }
    return true;
}

void media_stop_pool(task_t *task)
{
    for (bool more = true; more;) {
        if (!plays_flush(task, nullptr, &more)) {
            log_problem("count_plays", &task->problem);
            return;
        }
    }
}
