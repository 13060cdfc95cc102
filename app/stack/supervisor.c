#include "stack/supervisor.h"

#include <signal.h>
#include <stdio.h>

#include "base/log.h"

constexpr usec_t START_TICK = 5 * MILLISECOND;
constexpr usec_t RUN_TICK = 50 * MILLISECOND;

/* A child that dies younger than this is restarted after a pause, which doubles up to a limit. */
constexpr usec_t YOUNG = 2 * SECOND;
constexpr usec_t LONGEST_PAUSE = 2 * SECOND;

/* MariaDB may have a crash to recover from at its start, and pages to write at its stop. */
constexpr usec_t START_DEADLINE = 10 * MINUTE;
constexpr usec_t STOP_DEADLINE = MINUTE;

static sigset_t watched_signals(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGHUP);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    return signals;
}

void supervisor_begin(void)
{
    const sigset_t signals = watched_signals();

    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
}

/* Under nohup, a hang-up stays without effect. */
static bool asks_for_stop(int signal_number)
{
    struct sigaction action;

    if (signal_number == SIGHUP) {
        return sigaction(SIGHUP, nullptr, &action) == 0 && action.sa_handler != SIG_IGN;
    }
    return signal_number == SIGINT || signal_number == SIGTERM;
}

static void wait_for_signal(supervisor_t *supervisor, usec_t longest)
{
    const sigset_t signals = watched_signals();
    const struct timespec timeout = clock_timespec(longest);

    if (asks_for_stop(sigtimedwait(&signals, nullptr, &timeout))) {
        supervisor->stopping = true;
    }
}

bool supervisor_pause(task_t *task, supervisor_t *supervisor)
{
    wait_for_signal(supervisor, START_TICK);

    for (child_t *child = supervisor->children; child != nullptr; child = child->next) {
        const char *end = child_reap(&task->arena, child);

        if (end != nullptr) {
            const str_t words = child_last_words(&task->arena, child);

            fprintf(stderr, "%.*s", STR_ARG(words));
            return FAIL(task, PROBLEM_UNAVAILABLE, "%s %s during the start: see log/%s.out",
                        child->name, end, child->name);
        }
    }
    return !supervisor->stopping || FAIL(task, PROBLEM_UNAVAILABLE, "stopped during the start");
}

bool supervisor_start(task_t *task, supervisor_t *supervisor, stage_t stage)
{
    const usec_t deadline = clock_steady() + START_DEADLINE;

    for (child_t *child = supervisor->children; child != nullptr; child = child->next) {
        if (child->stage != stage) {
            continue;
        }
        if (child_is_held(&task->arena, child)) {
            printf("%s waits until run/%s.hold is removed.\n", child->name, child->name);
        } else if (!child_start(task, child)) {
            return false;
        }
    }

    for (const child_t *child = supervisor->children; child != nullptr; child = child->next) {
        while (child->stage == stage && child->pid != 0 && !child_is_up(child)) {
            if (clock_steady() > deadline) {
                return FAIL(task, PROBLEM_UNAVAILABLE, "%s does not answer: see log/%s.out",
                            child->name, child->name);
            }
            if (!supervisor_pause(task, supervisor)) {
                return false;
            }
        }
    }
    return true;
}

static void plan_restart(child_t *child)
{
    const usec_t now = clock_steady();

    child->pause =
        now - child->started_at < YOUNG ? MIN(2 * child->pause + RUN_TICK, LONGEST_PAUSE) : 0;
    child->due_at = now + child->pause;
}

static void tend(task_t *task, child_t *child)
{
    const char *end = child_reap(&task->arena, child);

    if (end != nullptr) {
        log_error("child_ended", "%s %s", child->name, end);
        fprintf(stderr, "%s %s\n", child->name, end);
        plan_restart(child);
    }
    if (child->pid != 0 || clock_steady() < child->due_at || child_is_held(&task->arena, child)) {
        return;
    }
    if (!child_start(task, child)) {
        log_problem("child_not_started", &task->problem);
        child->due_at = clock_steady() + LONGEST_PAUSE;
    }
}

bool supervisor_run(supervisor_t *supervisor, usec_t duration)
{
    const usec_t until = clock_steady() + duration;
    task_t task = {};

    while (!supervisor->stopping && clock_steady() < until) {
        for (child_t *child = supervisor->children; child != nullptr; child = child->next) {
            tend(&task, child);
            task_reset(&task);
        }
        wait_for_signal(supervisor, RUN_TICK);
    }
    task_free(&task);
    return !supervisor->stopping;
}

static void await_end(supervisor_t *supervisor, child_t *child, usec_t asked_at)
{
    usec_t deadline = asked_at + STOP_DEADLINE;
    arena_t arena = {};

    while (child->pid != 0 && child_reap(&arena, child) == nullptr) {
        if (clock_steady() > deadline) {
            fprintf(stderr, "%s did not stop in time, and is killed\n", child->name);
            child_signal(child, SIGKILL);
            deadline += STOP_DEADLINE;
        } else if (child->grace != 0 && clock_steady() > asked_at + child->grace) {
            child_signal(child, SIGTERM);
        }
        wait_for_signal(supervisor, RUN_TICK);
    }
    arena_free(&arena);
}

void supervisor_stop(supervisor_t *supervisor)
{
    for (int stage = STAGE_COUNT - 1; stage >= 0; stage--) {
        const usec_t asked_at = clock_steady();

        for (const child_t *child = supervisor->children; child != nullptr; child = child->next) {
            if ((int)child->stage == stage) {
                child_signal(child, child->stop_signal != 0 ? child->stop_signal : SIGTERM);
            }
        }
        for (child_t *child = supervisor->children; child != nullptr; child = child->next) {
            if ((int)child->stage == stage) {
                await_end(supervisor, child, asked_at);
            }
        }
    }
}
