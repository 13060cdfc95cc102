#include "push/sender/recorder.h"

#include <stdlib.h>

#include "base/log.h"
#include "base/service.h"
#include "push/job/control.h"
#include "push/sender/record.h"

constexpr usec_t TICK = 100 * MILLISECOND;
constexpr usec_t CHECKPOINT_INTERVAL = 500 * MILLISECOND;
constexpr usec_t COMPLAINT_INTERVAL = 10 * SECOND;

struct recorder {
    pthread_t thread;

    /* The thread's own. */
    task_t task;
    batch_t *batches; /* oldest first */
    usec_t polled_at;
    usec_t quiet_until;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t woken;
    batch_t *adopted;
    bool has_news;
    bool stopping;
    size_t in_memory;
    size_t unrecorded;
    usec_t leases_until; /* the earliest */
};

static bool is_decided(const batch_t *batch)
{
    return batch->undecided == 0;
}

static bool is_recorded(const batch_t *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->pieces[i].closed) {
            return false;
        }
    }
    return true;
}

static bool wants_record(const batch_t *batch, usec_t now)
{
    const bool has_news = batch->undecided < batch->unrecorded;
    const bool uncounted = batch->pieces[0].slice.stage != STAGE_HELD;

    return !is_recorded(batch) &&
           (is_decided(batch) || batch->lease_until - now < push_settings.lease * 2 / 3 ||
            ((has_news || uncounted) && now - batch->recorded_at >= CHECKPOINT_INTERVAL));
}

static bool poll_controls(recorder_t *recorder)
{
    task_t *task = &recorder->task;
    ids_t jobs = {};
    ids_t paused;
    ids_t cancelled;

    for (const batch_t *batch = recorder->batches; batch != nullptr; batch = batch->next) {
        for (size_t i = 0; !is_decided(batch) && i < batch->count; i++) {
            ids_add(&task->arena, &jobs, batch->pieces[i].slice.job);
        }
    }
    if (jobs.count == 0) {
        return true;
    }
    if (!job_find_stopped(task, jobs, &paused, &cancelled)) {
        return false;
    }

    for (const batch_t *batch = recorder->batches; batch != nullptr; batch = batch->next) {
        for (size_t i = 0; i < batch->count; i++) {
            const uint64_t job = batch->pieces[i].slice.job;

            batch->pieces[i].control = ids_contain(cancelled, job) ? CONTROL_CANCELLED
                                       : ids_contain(paused, job)  ? CONTROL_PAUSED
                                                                   : CONTROL_GO;
        }
    }
    return true;
}

static bool record(recorder_t *recorder, batch_t *batch)
{
    const size_t before = batch->unrecorded;

    if (!record_progress(&recorder->task, batch)) {
        return false;
    }
    task_reset(&recorder->task);
    pthread_mutex_lock(&recorder->lock);
    recorder->unrecorded -= before - batch->unrecorded;
    pthread_mutex_unlock(&recorder->lock);
    return true;
}

/* A batch that fails does not keep the others from being recorded, unless the database is down. */
static bool look_after(recorder_t *recorder)
{
    problem_t trouble = {};

    for (batch_t *batch = recorder->batches; batch != nullptr; batch = batch->next) {
        if (trouble.kind != PROBLEM_UNAVAILABLE && wants_record(batch, clock_steady()) &&
            !record(recorder, batch)) {
            trouble = recorder->task.problem;
        }
    }
    if (trouble.kind == PROBLEM_NONE && clock_steady() - recorder->polled_at >= TICK) {
        recorder->polled_at = clock_steady();
        trouble = poll_controls(recorder) ? trouble : recorder->task.problem;
    }

    if (trouble.kind != PROBLEM_NONE && clock_steady() >= recorder->quiet_until) {
        log_problem("push_record", &trouble);
        recorder->quiet_until = clock_steady() + COMPLAINT_INTERVAL;
    }
    task_reset(&recorder->task);
    return trouble.kind == PROBLEM_NONE;
}

/* With the lock held: frees the batches that are over, and takes in the new ones. */
static void take_stock(recorder_t *recorder)
{
    batch_t **link = &recorder->batches;

    recorder->leases_until = INT64_MAX;
    while (*link != nullptr || recorder->adopted != nullptr) {
        if (*link == nullptr) {
            *link = recorder->adopted;
            recorder->adopted = nullptr;
        }

        batch_t *batch = *link;

        if (!is_recorded(batch)) {
            recorder->leases_until = MIN(recorder->leases_until, batch->lease_until);
        } else if (is_decided(batch)) {
            *link = batch->next;
            recorder->in_memory -= batch->size;
            batch_free(batch);
            continue;
        }
        link = &batch->next;
    }
}

static void *run(void *arg)
{
    recorder_t *recorder = arg;

    pthread_mutex_lock(&recorder->lock);
    while (!recorder->stopping) {
        recorder->has_news = false;
        take_stock(recorder);
        pthread_mutex_unlock(&recorder->lock);
        if (!look_after(recorder)) {
            clock_sleep(TICK);
        }

        pthread_mutex_lock(&recorder->lock);
        take_stock(recorder);
        if (!recorder->has_news && !recorder->stopping) {
            service_wait_until(&recorder->woken, &recorder->lock, clock_steady() + TICK);
        }
    }
    take_stock(recorder);
    pthread_mutex_unlock(&recorder->lock);
    return nullptr;
}

recorder_t *recorder_start(void)
{
    recorder_t *recorder = heap_zeroed(1, sizeof(*recorder));

    recorder->task.work = WORK_BULK;
    recorder->leases_until = INT64_MAX;
    pthread_mutex_init(&recorder->lock, nullptr);
    pthread_cond_init(&recorder->woken, nullptr);
    recorder->thread = service_thread("recorder", run, recorder);
    return recorder;
}

void recorder_adopt(recorder_t *recorder, batch_t *batch)
{
    const bool decided = is_decided(batch);

    batch->recorded_at = clock_steady();
    pthread_mutex_lock(&recorder->lock);
    batch->next = recorder->adopted;
    recorder->adopted = batch;
    recorder->in_memory += batch->size;
    recorder->unrecorded += batch->unrecorded;
    recorder->leases_until = MIN(recorder->leases_until, batch->lease_until);
    pthread_mutex_unlock(&recorder->lock);
    if (decided) {
        recorder_wake(recorder);
    }
}

void recorder_wake(void *arg)
{
    recorder_t *recorder = arg;

    pthread_mutex_lock(&recorder->lock);
    recorder->has_news = true;
    pthread_cond_signal(&recorder->woken);
    pthread_mutex_unlock(&recorder->lock);
}

load_t recorder_load(recorder_t *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    const load_t load = {recorder->in_memory, recorder->unrecorded,
                         recorder->leases_until - clock_steady() < push_settings.lease / 10};

    pthread_mutex_unlock(&recorder->lock);
    return load;
}

/* What the vendors never answered goes back to the queue, to be sent again. */
static void give_back(task_t *task, batch_t *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t k = 0; k < batch->pieces[i].count; k++) {
            if (delivery_phase(&batch->pieces[i].deliveries[k]) == PHASE_OPEN) {
                delivery_decide(&batch->pieces[i].deliveries[k], REASON_QUEUED);
            }
        }
    }
    while (task->problem.kind == PROBLEM_NONE && !is_recorded(batch)) {
        if (!record_progress(task, batch)) {
            log_problem("push_record", &task->problem);
        }
    }
}

void recorder_stop(recorder_t *recorder)
{
    pthread_mutex_lock(&recorder->lock);
    recorder->stopping = true;
    pthread_cond_signal(&recorder->woken);
    pthread_mutex_unlock(&recorder->lock);
    pthread_join(recorder->thread, nullptr);

    while (recorder->batches != nullptr) {
        batch_t *batch = recorder->batches;

        recorder->batches = batch->next;
        give_back(&recorder->task, batch);
        batch_free(batch);
    }
    task_free(&recorder->task);
    pthread_cond_destroy(&recorder->woken);
    pthread_mutex_destroy(&recorder->lock);
    free(recorder);
}
