/* The settings file that the stack's roles and commands read, and the `env` file beside it. */
#pragma once

#include "base/settings.h"
#include "stack/site.h"

/* Takes `path`, which may be null, as the user's settings. Call it before entering the folder. */
[[nodiscard]] bool config_adopt(task_t *task, const char *path, site_t *site);

/*
 * Writes the file and loads it into `sections`. What it holds depends on the settings loaded before
 * and on `site`, so the caller repeats this as it learns more.
 */
[[nodiscard]] bool config_refresh(task_t *task, const site_t *site,
                                  const settings_section_t *const *sections);

/* Writes `env`, keeping the server key that it has. The database must be migrated. */
[[nodiscard]] bool config_write_env(task_t *task, site_t *site);

/* Adds `word`, which ends in NUL, in quotes if a shell would need them. */
void config_add_shell_word(buf_t *out, str_t word);
