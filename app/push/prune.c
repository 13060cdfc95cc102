#include "push/prune.h"

#include "push/device/desk.h"
#include "push/job/subject.h"
#include "push/presence.h"
#include "push/sender/purse.h"

constexpr int JOBS_A_STEP = 200;
constexpr int LEDGER_ROWS_A_STEP = 250; /* each can be tens of kilobytes */
constexpr int MARKS_A_STEP = 2000;

typedef struct {
    ids_t ids;
    sql_t subjects;
} old_jobs_t;

/* `source` is what follows FROM. */
static bool find_old(task_t *task, query_t source, old_jobs_t *old)
{
    sql_t from = sql_new(&task->arena);
    rows_t rows;

    *old = (old_jobs_t){.subjects = sql_new(&task->arena)};
    sql_add(&from, source);
    if (!db_select(task, &rows,
                   SQL("SELECT id, created_at, subjects FROM ? LIMIT ?", &from, JOBS_A_STEP))) {
        return false;
    }

    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);
        const ids_t keys = {.at = arena_copy(&task->arena, row[2].ptr, row[2].len),
                            .count = row[2].len / sizeof(uint64_t)};

        ids_add(&task->arena, &old->ids, cell_u64(row[0]));
        subject_add_conditions(&old->subjects, cell_u64(row[0]), cell_i64(row[1]), keys);
    }
    return true;
}

/* A job goes last, so that nothing of it is left behind if a step is cut short. */
static bool prune_jobs(task_t *task, query_t source, bool *more)
{
    uint64_t parts = 0;
    uint64_t marks = 0;
    old_jobs_t old;

    if (!find_old(task, source, &old) || old.ids.count == 0) {
        return task->problem.kind == PROBLEM_NONE;
    }

    *more = true;
    if (!db_exec(task, &parts,
                 SQL("DELETE FROM push_ledger WHERE job_id IN (?) LIMIT ?", old.ids,
                     LEDGER_ROWS_A_STEP)) ||
        !db_exec(
            task, &marks,
            SQL("DELETE FROM push_marks WHERE job_id IN (?) LIMIT ?", old.ids, MARKS_A_STEP))) {
        return false;
    }
    if (parts == LEDGER_ROWS_A_STEP || marks == MARKS_A_STEP) {
        return true;
    }
    return (sql_is_empty(&old.subjects) ||
            db_exec(task, nullptr, SQL("DELETE FROM push_subjects WHERE ?", &old.subjects))) &&
           db_exec(task, nullptr, SQL("DELETE FROM push_jobs WHERE id IN (?)", old.ids));
}

bool push_prune_early(task_t *task, ids_t jobs, bool *more)
{
    return prune_jobs(task, SQL("push_jobs WHERE id IN (?) AND finished_at <> 0", jobs), more);
}

bool push_prune(task_t *task, const void *, bool *more)
{
    const usec_t before = clock_now() - push_settings.keep;

    return prune_jobs(task,
                      SQL("push_jobs FORCE INDEX (by_age) WHERE origin IN (?) AND shard IN (?) "
                          "AND created_at < ? AND finished_at BETWEEN 1 AND ?",
                          ids_below(&task->arena, ORIGINS), ids_below(&task->arena, JOB_SHARDS),
                          before, before),
                      more) &&
           desk_prune_moves(task, before, more) && purse_prune(task, more) && presence_prune(task);
}
