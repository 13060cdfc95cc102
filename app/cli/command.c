#include "cli/command.h"

#include "cache/cache.h"
#include "cli/sections.h"

bool command_load_settings(const invocation_t *invocation)
{
    if (invocation->config == NULL) {
        return FAIL(invocation->task, PROBLEM_MALFORMED,
                    "no settings: give --config FILE or set BELFRY_CONFIG");
    }
    return settings_load(invocation->task, all_sections, invocation->config);
}

bool command_open(const invocation_t *invocation)
{
    return command_load_settings(invocation) && cache_open(invocation->task);
}
