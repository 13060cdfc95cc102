#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    return FAIL(invocation->task, PROBLEM_INTERNAL, "not built yet");
}

const command_t logs_command = {.name = "logs", .summary = "", .usage = "", .run = run};
