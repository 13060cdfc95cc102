#include "base/task.h"

#include <stdio.h>

void task_set_problem(task_t *task, problem_kind_t kind, const char *field, const char *format, ...)
{
    /* Built aside, because the arguments may quote the problem that this one replaces. */
    problem_t problem = {.kind = kind};
    va_list args;

    va_start(args, format);
    vsnprintf(problem.detail, sizeof(problem.detail), format, args);
    va_end(args);
    snprintf(problem.field, sizeof(problem.field), "%s", field != nullptr ? field : "");
    task->problem = problem;
}

bool task_excuse(task_t *task, problem_kind_t kind)
{
    if (task->problem.kind != kind) {
        return false;
    }
    task->problem.kind = PROBLEM_NONE;
    return true;
}

void task_reset(task_t *task)
{
    ENSURE(task->txn == nullptr);
    arena_reset(&task->arena);
    *task = (task_t){.arena = task->arena, .work = task->work};
}

void task_free(task_t *task)
{
    task_reset(task);
    arena_free(&task->arena);
}
