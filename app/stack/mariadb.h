/* The private MariaDB. It checks no accounts and has no port: the mode of run/ guards it. */
#pragma once

#include "stack/child.h"
#include "stack/site.h"

[[nodiscard]] bool mariadb_describe(task_t *task, const site_t *site, child_t *server);

/* Makes its files and the database if they are missing. New files void the server key in `env`. */
[[nodiscard]] bool mariadb_prepare(task_t *task);
