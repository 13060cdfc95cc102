#include "cache/cache.h"

const settings_section_t cache_section = {
    .name = "cache", .values = &(int){0}, .settings = (const setting_t[]){{0}}};

bool cache_open(task_t *task UNUSED)
{
    return true;
}
