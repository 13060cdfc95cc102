/* The list of all jobs, by the time of their acceptance. */
#pragma once

#include "list/page.h"

/* `origins` has a bit for each origin that is wanted. */
void job_open_list(task_t *task, unsigned origins, list_t *list);
