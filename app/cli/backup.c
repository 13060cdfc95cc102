#include "stack/backup/backup.h"

#include <glib.h>
#include <stdio.h>

#include "cli/commands.h"
#include "cli/sections.h"
#include "media/settings.h"
#include "stack/backup/tree.h"
#include "stack/settings.h"
#include "stack/site.h"

static bool on_option(task_t *, void *dir, int, const char *argument)
{
    *(const char **)dir = argument;
    return true;
}

/* A stack's `env` names the settings in its folder. */
static const char *find_dir(const invocation_t *invocation)
{
    const char *given = *(const char **)invocation->options;

    if (given != nullptr || invocation->config == nullptr) {
        return given != nullptr ? given : SITE_DEFAULT_DIR;
    }

    g_autofree char *folder = g_path_get_dirname(invocation->config);

    return str_copy(&invocation->task->arena, str_from(folder)).ptr;
}

static bool open_stack(task_t *task, const char *dir)
{
    if (!folder_has(tree_path(&task->arena, dir, SITE_SECRETS))) {
        return FAIL(task, PROBLEM_NOT_FOUND,
                    "%s is no folder of `belfry up` that this user can read: name one with --dir",
                    dir);
    }
    return settings_load(task, all_sections, tree_path(&task->arena, dir, SITE_CONFIG)) &&
           (stack_settings.mysql ||
            FAIL(task, PROBLEM_CONFLICT,
                 "this stack does not run its database: back that up with its own tools"));
}

static bool run(const invocation_t *invocation)
{
    task_t *task = invocation->task;
    const char *dir = find_dir(invocation);
    const usec_t began = clock_steady();
    uint64_t bytes = 0;

    if (invocation->arg_count != 1 || invocation->args[0][0] == '\0') {
        return FAIL(task, PROBLEM_MALFORMED, "name one new folder for the backup");
    }
    if (!open_stack(task, dir) || !backup_take(task, dir, invocation->args[0], &bytes)) {
        return false;
    }

    printf("Backed up %.0f MiB to %s in %.1f s. It holds the stack's secrets.\n",
           (double)bytes / MIB, invocation->args[0], (double)(clock_steady() - began) / SECOND);
    if (media_settings.store == STORE_S3) {
        puts("The media in the bucket is not part of it.");
    }
    return true;
}

const command_t backup_command = {
    .name = "backup",
    .summary = "Copies a private stack's database, media and secrets, while it runs.",
    .usage =
        "[--dir DIR] BACKUP\n"
        "  --dir DIR  the stack's folder (that of BELFRY_CONFIG, or else " SITE_DEFAULT_DIR ")\n"
        "BACKUP is a folder that does not exist yet.",
    .options = (const struct option[]){{"dir", required_argument, nullptr, 'd'}, {}},
    .options_size = sizeof(const char *),
    .on_option = on_option,
    .takes_args = true,
    .run = run,
};
