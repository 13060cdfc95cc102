/* What the processes of one deployment on one machine have in common: settings and memory. */
#pragma once

#include "base/settings.h"

typedef enum {
    MODE_FULL,
    MODE_PUSH, /* the team has a backend of its own, and uses the push half alone */
} host_mode_t;

typedef struct {
    host_mode_t mode;
    const char *secret;
    const char *run_dir;
} host_settings_t;

extern host_settings_t host_settings;
extern const settings_section_t host_section;

/*
 * Attaches the memory that this host's processes share under `name`. The first process gets it
 * zeroed and runs `prepare` (if not null) before any other can attach. It vanishes with the last.
 * Each release has its own, since layouts change: during an upgrade a machine is two hosts.
 */
void *host_share(task_t *task, const char *name, size_t size, void (*prepare)(void *memory));
