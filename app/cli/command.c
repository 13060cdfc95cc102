#include "cli/command.h"

#include "cache/cache.h"
#include "cli/sections.h"

bool command_load_settings(const invocation_t *invocation)
{
    if (invocation->config == nullptr) {
        return FAIL(invocation->task, PROBLEM_MALFORMED,
                    "no settings: give --config FILE or set BELFRY_CONFIG");
    }
    return settings_load(invocation->task, all_sections, invocation->config);
}

bool command_open(const invocation_t *invocation)
{
    return command_load_settings(invocation) && cache_open(invocation->task);
}

bool command_read_port(task_t *task, const char *argument, uint16_t *port)
{
    uint64_t number = 0;
    const bool ok = str_to_u64(str_from(argument), &number) && number <= UINT16_MAX;

    *port = (uint16_t)number;
    return ok || FAIL(task, PROBLEM_MALFORMED, "--port must be a number from 0 to 65535");
}
