#include "monitor/roles.h"

bool monitor_start(task_t *task UNUSED, const char *role UNUSED)
{
    return true;
}

void monitor_stop(void)
{
}
