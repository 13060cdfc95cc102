#include "push/forget.h"

#include "push/audience/topic.h"
#include "push/device/unbind.h"
#include "push/job/control.h"
#include "push/job/subject.h"
#include "push/preference.h"
#include "push/prune.h"

/* For a sender to close the jobs that were cancelled. */
constexpr usec_t CANCEL_WAIT = SECOND;

constexpr int JOBS_A_STEP = 200;

bool push_forget_user(task_t *task, uint64_t user)
{
    chore_add(task, &push_forget_chore, user, clock_now());
    return device_forget_user(task, user) && preference_forget_user(task, user) &&
           topic_forget_user(task, user);
}

/* Its message has the user's name and words, or was written for them alone. */
static bool is_personal(const job_t *job, uint64_t user)
{
    return job != nullptr && ((job->origin == ORIGIN_AUTOMATIC && job->audience.actor == user) ||
                              (audience_is_list(&job->audience) && job->audience.listed == 1));
}

/* `cells` are the job, time and kind of a row of the index. The job stays, for its other users. */
static void detach(task_t *task, uint64_t user, const str_t *cells)
{
    uint64_t key[] = {user, cell_u64(cells[2])};
    sql_t row = sql_new(&task->arena);

    subject_add_conditions(&row, cell_u64(cells[0]), cell_i64(cells[1]),
                           (ids_t){.at = key, .count = COUNT_OF(key)});
    db_queue(task, SQL("UPDATE push_jobs SET source = 0, actor = 0 WHERE id = ? AND source = ?",
                       cell_u64(cells[0]), user));
    db_queue(task, SQL("DELETE FROM push_subjects WHERE ?", &row));
}

static bool cancel_unfinished(task_t *task, jobs_t jobs, uint64_t user)
{
    bool ok = true;

    for (const job_t *job = jobs.at; ok && job < jobs.at + jobs.count; job++) {
        if (is_personal(job, user) && job->progress.finished_at == 0 &&
            job->progress.control != CONTROL_CANCELLED) {
            ok = job_control(task, job->id, CONTROL_CANCELLED) ||
                 task_excuse(task, PROBLEM_CONFLICT);
        }
    }
    return ok;
}

static bool forget_jobs(task_t *task, uint64_t user, bool *more)
{
    ids_t ids = {};
    ids_t personal = {};
    rows_t rows;
    jobs_t jobs;

    if (!db_select(task, &rows,
                   SQL("SELECT job_id, created_at, kind FROM push_subjects "
                       "WHERE subject = ? AND kind <> ? LIMIT ?",
                       user, SUBJECT_CAUSE, JOBS_A_STEP))) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        ids_add(&task->arena, &ids, cell_u64(rows_at(&rows, i)[0]));
    }
    if (!job_load_all(task, ids, &jobs) || !cancel_unfinished(task, jobs, user)) {
        return false;
    }

    for (size_t i = 0; i < rows.count; i++) {
        if (is_personal(job_among(jobs, ids.at[i]), user)) {
            ids_add(&task->arena, &personal, ids.at[i]);
        } else {
            detach(task, user, rows_at(&rows, i));
            *more = true;
        }
    }
    if (!push_prune_early(task, personal, more)) {
        return false;
    }

    if (!*more && personal.count > 0) {
        chore_add(task, &push_forget_chore, user, clock_now() + CANCEL_WAIT);
    }
    db_queue(task, SQL("DELETE FROM push_hosts WHERE host = ?", user));
    return true;
}

const chore_kind_t push_forget_chore = {
    .name = "erase_pushes", .lease = 20 * SECOND, .transaction = forget_jobs};
