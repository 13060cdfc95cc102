/* The life of a long-running process: its threads, its background duties and its clean stop. */
#pragma once

#include <pthread.h>

#include "base/task.h"

/* Blocks SIGINT and SIGTERM so that only service_wait() sees them. Call it before any thread. */
void service_begin(void);

/* Tells systemd, if it started this process, that the start is complete. */
void service_ready(void);

/* Does that, and returns once SIGINT or SIGTERM has arrived. */
void service_wait(void);

bool service_stopping(void);

/* Sleeps, and returns false at once if the process is stopping. */
bool service_sleep(usec_t duration);

/* Starts a thread that the caller joins. */
pthread_t service_thread(const char *name, void *(*run)(void *), void *arg);

/* Waits on `condition` until `deadline` on the steady clock. False if the deadline passed. */
bool service_wait_until(pthread_cond_t *condition, pthread_mutex_t *lock, usec_t deadline);

/* Work that is done over and over, in a thread of its own. */
typedef struct {
    const char *name;
    work_t work;
    usec_t interval;

    /* One bounded step. It sets `*more` to go again at once. A failure is logged and retried. */
    bool (*step)(task_t *task, const void *arg, bool *more);
    const void *arg;
} duty_t;

/* The duty is copied. Call this from the main thread. */
void service_add_duty(const duty_t *duty);

/* Stops the process's duties and waits for them. */
void service_end(void);
