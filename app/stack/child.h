/* One supervised process, with its files: run/NAME.pid, run/NAME.hold and log/NAME.out. */
#pragma once

#include <sys/types.h>

#include "stack/port.h"

/* Children start in this order, and stop in the opposite one. */
typedef enum {
    STAGE_SINK,
    STAGE_STORES,
    STAGE_ROLES,
    STAGE_FRONT,
    STAGE_COUNT,
} stage_t;

constexpr int CHILD_MAX_ARGS = 32;

typedef struct child {
    struct child *next;
    const char *name;
    stage_t stage;
    const char *argv[CHILD_MAX_ARGS]; /* the program's path first; ends in null */
    int stop_signal;                  /* asks it to finish its work and leave; 0 for SIGTERM */
    usec_t grace;                     /* if not 0, SIGTERM follows that signal after so long */
    int orphan_signal;                /* what it gets if the supervisor is killed; 0 for SIGKILL */
    const sockets_t *inherits;        /* listening sockets, named to it as nginx expects; or null */

    /* It is up once one of these accepts a connection, or at once if it has neither. */
    const char *socket;
    uint16_t port;

    pid_t pid; /* 0 while it is not running */
    usec_t started_at;
    usec_t pause; /* before the next start; it grows while the child keeps dying young */
    usec_t due_at;
} child_t;

/* The path of an installed program, or null with a problem that names its Debian package. */
const char *child_find_program(task_t *task, const char *name, const char *package);

/* Call this from the main thread: the child's life is tied to the thread that started it. */
[[nodiscard]] bool child_start(task_t *task, child_t *child);

/* Runs the child to its end, which must be a success. */
[[nodiscard]] bool child_run(task_t *task, child_t *child);

/* If the child has ended, clears up after it and says how it ended. Otherwise null. */
const char *child_reap(arena_t *arena, child_t *child);

/* Sends the signal, if the child is running, and wakes it if it is frozen. */
void child_signal(const child_t *child, int signal_number);

bool child_is_up(const child_t *child);
bool child_is_held(arena_t *arena, const child_t *child);

const char *child_output_path(arena_t *arena, const child_t *child);

/* The end of what it has printed. */
str_t child_last_words(arena_t *arena, const child_t *child);
