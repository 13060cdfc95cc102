#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    return FAIL(invocation->task, PROBLEM_INTERNAL, "not built yet");
}

const command_t reference_command = {.name = "reference", .summary = "", .usage = "", .run = run};
