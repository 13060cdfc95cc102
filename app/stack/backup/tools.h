/* MariaDB's own programs, as a backup and a restore use them. */
#pragma once

#include "base/task.h"

/* The series of the installed server, such as 1011 for 10.11. */
[[nodiscard]] bool tools_series(task_t *task, uint64_t *series);

/* Copies the running server's files into a new folder, as they are shortly before this returns. */
[[nodiscard]] bool tools_copy_database(task_t *task, const char *to);

/* Applies the copied log, which makes that folder one that a server can start on. */
[[nodiscard]] bool tools_prepare_copy(task_t *task, const char *folder);
