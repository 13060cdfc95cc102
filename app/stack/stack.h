/* A private stack: MariaDB, Memcached, nginx and every role, supervised, in one folder. */
#pragma once

#include "base/settings.h"

typedef struct {
    const char *dir;
    const char *config; /* settings to lay over the generated ones, or null */
    uint16_t port;      /* 0 for any free one */
    bool demo;
    const settings_section_t *const *sections; /* all that there are */
} stack_options_t;

/* Returns when a signal has stopped the stack, or it could not start. */
[[nodiscard]] bool stack_run(task_t *task, const stack_options_t *options);
