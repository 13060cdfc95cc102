#include "base/service.h"

#include <malloc.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

#include "base/log.h"

/* A duty that keeps failing is tried this often, and says so that often. */
constexpr usec_t FAILED_INTERVAL = 250 * MILLISECOND;

constexpr usec_t TRIM_INTERVAL = 2 * SECOND;
constexpr usec_t COMPLAINT_INTERVAL = 10 * SECOND;

typedef struct running_duty {
    struct running_duty *next;
    duty_t duty;
    pthread_t thread;
} running_duty_t;

static running_duty_t *duties;

static atomic_bool stopping;
static pthread_mutex_t sleep_lock = PTHREAD_MUTEX_INITIALIZER; /* orders `stopping` and sleepers */
static pthread_cond_t stopped = PTHREAD_COND_INITIALIZER;

static sigset_t stop_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

/*
 * By default a core has eight heaps, and each keeps free memory at its end, which malloc_trim()
 * leaves alone: up to twice the largest buffer that the process ever freed.
 */
static void keep_heaps_small(void)
{
    mallopt(M_ARENA_MAX, (int)sysconf(_SC_NPROCESSORS_ONLN));
    mallopt(M_MMAP_THRESHOLD, MIB);
    mallopt(M_TRIM_THRESHOLD, MIB / 2);
}

void service_begin(void)
{
    const sigset_t signals = stop_signals();

    keep_heaps_small();
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGPIPE, SIG_IGN);
}

static void wake_sleepers(void)
{
    pthread_mutex_lock(&sleep_lock);
    stopping = true;
    pthread_cond_broadcast(&stopped);
    pthread_mutex_unlock(&sleep_lock);
}

void service_ready(void)
{
    sd_notify(0, "READY=1");
}

void service_wait(void)
{
    const sigset_t signals = stop_signals();

    service_ready();

    /* Or cache entries, scattered among what a large task freed, would keep its pages for good. */
    while (sigtimedwait(&signals, nullptr, &(struct timespec){.tv_sec = TRIM_INTERVAL / SECOND}) <
           0) {
        malloc_trim(0);
    }
    wake_sleepers();
}

bool service_stopping(void)
{
    return stopping;
}

bool service_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, usec_t deadline)
{
    const struct timespec until = clock_timespec(deadline);

    return pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until) == 0;
}

bool service_sleep(usec_t duration)
{
    const usec_t deadline = clock_steady() + duration;

    pthread_mutex_lock(&sleep_lock);
    while (!stopping && service_wait_until(&stopped, &sleep_lock, deadline)) {
    }
    pthread_mutex_unlock(&sleep_lock);
    return !stopping;
}

pthread_t service_thread(const char *name, void *(*run)(void *), void *arg)
{
    char short_name[16] = {}; /* the kernel's limit */
    pthread_t thread;
    const int error = pthread_create(&thread, nullptr, run, arg);

    ENSURE(error == 0);
    memcpy(short_name, name, MIN(strlen(name), sizeof(short_name) - 1));
    pthread_setname_np(thread, short_name);
    return thread;
}

static void *run_duty(void *data)
{
    const duty_t *duty = data;
    task_t task = {.work = duty->work};
    usec_t quiet_until = 0;

    while (!stopping) {
        bool more = false;
        const bool ok = duty->step(&task, duty->arg, &more);

        if (!ok && clock_steady() >= quiet_until) {
            log_problem(duty->name, &task.problem);
            quiet_until = clock_steady() + COMPLAINT_INTERVAL;
        }
        task_reset(&task);
        if (!ok || !more) {
            service_sleep(ok ? duty->interval : FAILED_INTERVAL);
        }
    }

    task_free(&task);
    return nullptr;
}

void service_add_duty(const duty_t *duty)
{
    running_duty_t *running = heap_zeroed(1, sizeof(*running));

    running->duty = *duty;
    running->next = duties;
    running->thread = service_thread(duty->name, run_duty, &running->duty);
    duties = running;
}

void service_end(void)
{
    wake_sleepers();
    while (duties != nullptr) {
        running_duty_t *running = duties;

        duties = running->next;
        pthread_join(running->thread, nullptr);
        free(running);
    }
}
