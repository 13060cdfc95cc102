#include "media/roles.h"

#include "base/service.h"

bool media_run_transcoder(task_t *task UNUSED)
{
    service_wait();
    return true;
}

void media_start_worker(void)
{
}

bool media_start_pool(task_t *task UNUSED)
{
    return true;
}

void media_stop_pool(task_t *task UNUSED)
{
}
