/* MariaDB's own programs, as a backup and a restore use them. */
#pragma once

#include "base/task.h"

/* The series of the installed server, such as 1011 for 10.11. */
MUST_CHECK bool tools_series(task_t *task, uint64_t *series);

/* Copies the running server's files into a new folder, as they are shortly before this returns. */
MUST_CHECK bool tools_copy_database(task_t *task, const char *to);

/* Applies the copied log, which makes that folder one that a server can start on. */
MUST_CHECK bool tools_prepare_copy(task_t *task, const char *folder);
