#include "stack/upkeep.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/log.h"
#include "stack/public_settings.h"
#include "stack/settings.h"

#define NGINX_LOG "log/nginx.log"
#define OLDER ".1"

static bool is_full(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && status.st_size > stack_settings.output_size;
}

/* A child cannot be made to open its output again, so the end is copied and the file emptied. */
static bool trim_output(task_t *task, const char *path)
{
    const str_t end = folder_read(&task->arena, path, (size_t)stack_settings.output_size);

    if (truncate(path, 0) != 0) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot empty %s: %s", path, strerror(errno));
    }
    return folder_write(task, str_printf(&task->arena, "%s" OLDER, path).ptr, end);
}

/* A missing file means that nginx has not acted on the signal, and writes to the older one. */
static void tend_nginx(task_t *task, const child_t *nginx, site_t *site)
{
    if (is_full(NGINX_LOG) && rename(NGINX_LOG, NGINX_LOG OLDER) != 0) {
        log_error("log_not_trimmed", "cannot rename " NGINX_LOG ": %s", strerror(errno));
    }
    if (!folder_has(NGINX_LOG)) {
        kill(nginx->pid, SIGUSR1);
    }
    if (public_settings.url != nullptr && certificate_watch(task, &site->certificate)) {
        kill(nginx->pid, SIGHUP);
    }
}

void upkeep_run(const supervisor_t *supervisor, site_t *site)
{
    task_t task = {};

    for (const child_t *child = supervisor->children; child != nullptr; child = child->next) {
        const char *output = child_output_path(&task.arena, child);

        if (is_full(output) && !trim_output(&task, output)) {
            log_problem("log_not_trimmed", &task.problem);
        }
        /* Either signal would end an nginx that has only just been started. */
        if (child->stage == STAGE_FRONT && child->pid != 0 &&
            clock_steady() - child->started_at > UPKEEP_INTERVAL) {
            tend_nginx(&task, child, site);
        }
        task_reset(&task);
    }
    task_free(&task);
}
