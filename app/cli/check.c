#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    return FAIL(invocation->task, PROBLEM_INTERNAL, "not built yet");
}

const command_t check_command = {.name = "check", .summary = "", .usage = "", .run = run};
