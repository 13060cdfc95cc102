#include "store/migrate.h"

#include <stdio.h>

#include "cli/commands.h"

static bool run(const invocation_t *invocation)
{
    size_t applied = 0;

    if (!command_load_settings(invocation) || !migrate_run(invocation->task, &applied)) {
        return false;
    }
    printf("The database is up to date. Migrations applied now: %zu.\n", applied);
    return true;
}

const command_t migrate_command = {
    .name = "migrate",
    .summary = "Brings the database's tables up to this release.",
    .usage = "[--config FILE]",
    .run = run,
};
