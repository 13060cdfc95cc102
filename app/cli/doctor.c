#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    return FAIL(invocation->task, PROBLEM_INTERNAL, "not built yet");
}

const command_t doctor_command = {.name = "doctor", .summary = "", .usage = "", .run = run};
