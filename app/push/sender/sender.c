#include "push/sender/sender.h"

#include "base/log.h"
#include "base/metrics.h"
#include "base/service.h"
#include "push/sender/claim.h"
#include "push/sender/dispatch.h"
#include "push/sender/guard.h"
#include "push/sender/policy.h"
#include "push/sender/quota.h"
#include "push/sender/record.h"
#include "push/sender/recorder.h"
#include "push/sender/resolve.h"

/* Between two looks at a full lane, or two small batches, which makes the next one larger. */
constexpr usec_t BREATH = 5 * MILLISECOND;

/* What a lane may hold, in slices. */
constexpr int MAX_FLOWING = 2;
constexpr int MAX_UNRECORDED = 8;
constexpr int MAX_IN_MEMORY = 32;

constexpr int HELPER_LAZINESS =
    10; /* one feeder watches an empty queue; the others look this much less */

static const usec_t poll_intervals[LANES] = {
    [LANE_URGENT] = 20 * MILLISECOND,
    [LANE_NORMAL] = 25 * MILLISECOND,
    [LANE_BULK] = 50 * MILLISECOND,
};

typedef struct {
    claimer_t claimer;
    dispatch_t *dispatch;
    recorder_t *recorder;
} lane_t;

static lane_t lanes[LANES];

static bool has_room(const lane_t *lane, const backlog_t *backlog)
{
    const size_t slice = (size_t)push_settings.slice_size;
    const load_t load = recorder_load(lane->recorder);

    return !load.lapsing && backlog->flowing < MAX_FLOWING * slice &&
           load.unrecorded < MAX_UNRECORDED * slice + backlog->stuck &&
           load.in_memory < MAX_IN_MEMORY * slice;
}

/* Nothing of it was sent. If even this fails, its lease runs out instead. */
static void release(task_t *task, const batch_t *batch)
{
    const problem_t cause = task->problem;
    const ids_t jobs = batch_jobs(&task->arena, batch);

    if (jobs.count > 0) {
        (void)db_exec(task, nullptr,
                      SQL("UPDATE push_slices SET lease = 0, due_at = ? "
                          "WHERE job_id IN (?) AND lease = ?",
                          clock_now() + SECOND, jobs, batch->lease));
    }
    task->problem = cause;
}

static bool prepare(task_t *task, lane_t *lane, uint64_t blocked, batch_t *batch, bool *more)
{
    if (claim_batch(&lane->claimer, blocked, batch, more) &&
        (batch->count == 0 || (resolve_batch(batch) && policy_apply(batch)))) {
        return record_admission(task, batch);
    }
    task->problem = batch->task.problem;
    return false;
}

static bool feed(task_t *task, const void *arg, bool *more)
{
    lane_t *lane = &lanes[((const lane_t *)arg)->claimer.lane];
    const backlog_t backlog = dispatch_backlog(lane->dispatch);

    if (!has_room(lane, &backlog)) {
        *more = service_sleep(BREATH);
        return true;
    }

    batch_t *batch = batch_new();
    const bool ok = prepare(task, lane, backlog.blocked, batch, more);

    if (!ok) {
        release(task, batch);
    }
    if (!ok || batch->count == 0) {
        batch_free(batch);
        return ok;
    }

    run_t *runs = run_plan(batch);

    recorder_adopt(lane->recorder, batch);
    dispatch_hand(lane->dispatch, runs);
    *more = *more || service_sleep(BREATH);
    return true;
}

static bool announce(task_t *task, const void *id, bool *)
{
    halt_t *halts = ARENA_NEW(&task->arena, halt_t, provider_count());
    size_t halted = 0;
    size_t senders = 0;

    for (size_t i = 0; i < provider_count(); i++) {
        if (guard_describe(&task->arena, provider_at(i), &halts[halted])) {
            metric_raise(METRIC_PROVIDER_HALTED, LABELS(provider_at(i)->name),
                         3 * PRESENCE_INTERVAL);
            halted++;
        }
    }
    if (!presence_announce(task, *(const uint64_t *)id, halts, halted, &senders)) {
        return false;
    }
    quota_set_senders(senders);
    return true;
}

static void start_lane(lane_t *lane, lane_kind_t kind)
{
    lane->claimer.lane = kind;
    pthread_mutex_init(&lane->claimer.lock, nullptr);
    lane->recorder = recorder_start();
    lane->dispatch = dispatch_start(kind, recorder_wake, lane->recorder);
    for (int64_t i = 0; i < push_settings.feeders; i++) {
        service_add_duty(&(duty_t){.name = "push_feed",
                                   .work = WORK_BULK,
                                   .interval = poll_intervals[kind] * (i > 0 ? HELPER_LAZINESS : 1),
                                   .step = feed,
                                   .arg = lane});
    }
}

static void stop_lanes(void)
{
    const usec_t deadline = clock_steady() + push_settings.drain_time;

    for (size_t kind = 0; kind < LANES; kind++) {
        dispatch_refuse(lanes[kind].dispatch);
    }
    service_end();
    for (size_t kind = 0; kind < LANES; kind++) {
        dispatch_stop(lanes[kind].dispatch, deadline);
        recorder_stop(lanes[kind].recorder);
    }
}

bool sender_run(task_t *task)
{
    const uint64_t id = 1 + crypto_random_below(INT64_MAX);

    if (!providers_load(task)) {
        return false;
    }

    guard_start();
    quota_start();
    service_add_duty(&(duty_t){.name = "push_presence",
                               .work = WORK_BULK,
                               .interval = PRESENCE_INTERVAL,
                               .step = announce,
                               .arg = &id});
    for (size_t kind = 0; kind < LANES; kind++) {
        start_lane(&lanes[kind], (lane_kind_t)kind);
    }

    service_wait();
    stop_lanes();
    if (!presence_leave(task, id)) {
        log_problem("push_presence", &task->problem);
    }
    return true;
}
