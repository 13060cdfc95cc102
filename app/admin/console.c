#include "admin/console.h"

#include "api/dispatch.h"

bool console_open(task_t *task UNUSED)
{
    return true;
}

void console_request(request_t *request)
{
    dispatch_request(request);
}
