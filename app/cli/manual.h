/* The man pages, printed as roff from the tables of commands and settings. */
#pragma once

#include "base/task.h"

/* belfry(1) */
void manual_print_commands(task_t *task);

/* belfry.conf(5) */
void manual_print_settings(task_t *task);
