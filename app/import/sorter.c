#include "import/sorter.h"

#include <glib.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

struct sorter {
    GPid pid; /* 0 once it has ended */
    FILE *in; /* Null once the adding has ended */
    FILE *out;
    char *line;
    size_t capacity;
};

static bool failed(task_t *task)
{
    return FAIL(task, PROBLEM_UNAVAILABLE,
                "cannot sort the rows in %s: if that is full, name a larger folder in TMPDIR",
                g_get_tmp_dir());
}

static bool end_adding(sorter_t *sorter)
{
    return sorter->in == nullptr || fclose(g_steal_pointer(&sorter->in)) == 0;
}

static bool ended_well(sorter_t *sorter)
{
    int status = 0;
    const bool ok = sorter->pid == 0 || (waitpid(sorter->pid, &status, 0) > 0 && status == 0);

    sorter->pid = 0;
    return ok;
}

/* On this signal it removes its files. */
static void release(void *arg)
{
    sorter_t *sorter = arg;

    if (sorter->pid != 0) {
        kill(sorter->pid, SIGTERM);
    }
    end_adding(sorter);
    fclose(sorter->out);
    ended_well(sorter);
    free(sorter->line);
}

sorter_t *sorter_open(task_t *task)
{
    const char *argv[] = {"sort", "--buffer-size=128M", nullptr};
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", true);
    g_autoptr(GError) error = nullptr;
    sorter_t *sorter = ARENA_NEW(&task->arena, sorter_t, 1);
    int in = -1;
    int out = -1;

    /* Its death must show as a failed write. */
    signal(SIGPIPE, SIG_IGN);
    if (!g_spawn_async_with_pipes(nullptr, (char **)argv, environment,
                                  G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, nullptr, nullptr,
                                  &sorter->pid, &in, &out, nullptr, &error)) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "%s", error->message);
        return nullptr;
    }

    sorter->in = fdopen(in, "w");
    sorter->out = fdopen(out, "r");
    ENSURE(sorter->in != nullptr && sorter->out != nullptr);
    arena_on_reset(&task->arena, release, sorter);
    return sorter;
}

bool sorter_add(task_t *task, sorter_t *sorter, str_t lines)
{
    return fwrite(lines.ptr, 1, lines.len, sorter->in) == lines.len || failed(task);
}

bool sorter_next(task_t *task, sorter_t *sorter, str_t *line)
{
    if (!end_adding(sorter)) {
        return failed(task);
    }

    const ssize_t size = getline(&sorter->line, &sorter->capacity, sorter->out);

    if (size > 0 && sorter->line[size - 1] == '\n') {
        *line = (str_t){sorter->line, (size_t)size - 1};
        return true;
    }
    *line = STR("");
    return ended_well(sorter) || failed(task);
}
