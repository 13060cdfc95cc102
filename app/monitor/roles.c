#include "monitor/roles.h"

#include "monitor/census.h"
#include "monitor/vitals.h"
#include "monitor/watch.h"

bool monitor_start(task_t *task, const char *role)
{
    return vitals_open(task, strcmp(role, "admin") != 0) && census_join(task, role) &&
           watch_start(task);
}

void monitor_stop(void)
{
    census_leave();
}
