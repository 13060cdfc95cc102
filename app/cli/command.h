/* Subcommands: how one is declared, and what most of them start with. */
#pragma once

#include <getopt.h>

#include "base/task.h"

enum {
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
};

/* A command line, after the subcommand's name. */
typedef struct {
    task_t *task;
    const char *config; /* --config, else BELFRY_CONFIG, else null */
    void *options;      /* the struct that the command's `on_option` filled */
    char **args;        /* what is left after the options */
    size_t arg_count;
} invocation_t;

typedef struct {
    const char *name;
    const char *summary; /* one line */
    const char *usage;   /* the arguments, then a line an option */
    bool takes_args;     /* besides its options */

    /* Its options besides --config and --help. Each `val` is its own letter or number above 1. */
    const struct option *options; /* ends in a zeroed row; or null */
    size_t options_size;
    bool (*on_option)(task_t *task, void *options, int val, const char *argument);

    /* A failure's problem is printed. The exit status is 2 for PROBLEM_MALFORMED, else 1. */
    bool (*run)(const invocation_t *invocation);
} command_t;

[[nodiscard]] bool command_read_port(task_t *task, const char *argument, uint16_t *port);

/* Reads every section from the invocation's settings file. */
[[nodiscard]] bool command_load_settings(const invocation_t *invocation);

/* Does that and joins the host's cache, as a command that reads or writes data must. */
[[nodiscard]] bool command_open(const invocation_t *invocation);
