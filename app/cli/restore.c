#include "stack/backup/restore.h"

#include <stdio.h>

#include "cli/commands.h"
#include "stack/backup/recovery.h"
#include "stack/site.h"
#include "store/migrate.h"

typedef struct {
    const char *dir;
    bool external;
    bool resume_pushes;
} given_t;

static bool on_option(task_t *, void *data, int val, const char *argument)
{
    given_t *given = data;

    given->dir = val == 'd' ? argument : given->dir;
    given->external |= val == 'e';
    given->resume_pushes |= val == 'r';
    return true;
}

static bool recover_external(const invocation_t *invocation, const given_t *given)
{
    task_t *task = invocation->task;

    if (invocation->arg_count > 0 || given->dir != nullptr) {
        return FAIL(task, PROBLEM_MALFORMED, "--external takes settings, and no folder");
    }
    if (!command_load_settings(invocation) || !migrate_run(task, &(size_t){}) ||
        !recovery_run(task, given->resume_pushes)) {
        return false;
    }
    puts("The database is ready. Start the roles.");
    return true;
}

static bool run(const invocation_t *invocation)
{
    const given_t *given = invocation->options;
    const char *dir = given->dir != nullptr ? given->dir : SITE_DEFAULT_DIR;
    manifest_t manifest;

    if (given->external) {
        return recover_external(invocation, given);
    }
    if (invocation->arg_count != 1) {
        return FAIL(invocation->task, PROBLEM_MALFORMED, "name the backup's folder");
    }
    if (!restore_folder(invocation->task, invocation->args[0], dir, given->resume_pushes,
                        &manifest)) {
        return false;
    }

    printf("Restored the backup of %s. Start it, with your own --config if you had one:\n"
           "  belfry up --dir %s\n",
           manifest.began, dir);
    if (manifest.media_dir[0] != '\0') {
        printf("Its [media] dir was %s. First move %s/" SITE_MEDIA " there, or drop the setting.\n",
               manifest.media_dir, dir);
    }
    return true;
}

const command_t restore_command = {
    .name = "restore",
    .summary = "Makes a private stack's folder from a backup.",
    .usage = "[--dir DIR] [--resume-pushes] BACKUP | --external\n"
             "  --dir DIR        is empty or does not exist yet (" SITE_DEFAULT_DIR ")\n"
             "  --resume-pushes  goes on with unfinished pushes, which otherwise are paused\n"
             "  --external       readies a database that you restored with its own tools",
    .options = (const struct option[]){{"dir", required_argument, nullptr, 'd'},
                                       {"resume-pushes", no_argument, nullptr, 'r'},
                                       {"external", no_argument, nullptr, 'e'},
                                       {}},
    .options_size = sizeof(given_t),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
