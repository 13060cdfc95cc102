#include "push/roles.h"

#include "base/service.h"

bool push_run_sender(task_t *task UNUSED)
{
    service_wait();
    return true;
}

void push_start_worker(void)
{
}

bool push_start_pool(task_t *task UNUSED)
{
    return true;
}

void push_stop_pool(task_t *task UNUSED)
{
}
