/*
 * Runs a program on a stranger's file: with no shell, environment, sockets or inherited files, at
 * low priority, within limits of memory, output and time, and never past this thread's life.
 */
#pragma once

#include "http/bucket.h"

constexpr int PROCESS_MAX_ARGS = 79;

/* A zeroed list is empty. It always ends in null. */
typedef struct {
    const char *at[PROCESS_MAX_ARGS + 1];
    size_t count;
} args_t;

#define ARGS_ADD(args, ...) args_add(args, (const char *const[]){__VA_ARGS__, nullptr})

void args_add(args_t *args, const char *const *more);

typedef struct {
    int status;   /* its exit status */
    str_t output; /* the start of it; writing any counts as progress */
    str_t errors; /* the end of them */
} process_result_t;

/*
 * Succeeds if the program ends by itself, with any status. Passing a limit is PROBLEM_MALFORMED,
 * since the file is to blame, and being killed is PROBLEM_INTERNAL.
 */
[[nodiscard]] bool process_run(task_t *task, const args_t *args, pulse_t *pulse,
                               process_result_t *result);
