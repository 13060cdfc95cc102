#include "push/job/control.h"

typedef struct {
    uint64_t id;
    control_t control;
} request_t;

/* A cancelled job's slices still run, at once, to record each device as cancelled. */
static void wake_slices(task_t *task, const request_t *request)
{
    const usec_t now = clock_now();

    if (request->control == CONTROL_CANCELLED) {
        db_queue(task, SQL("UPDATE push_slices SET due_at = ?, provider = '' "
                           "WHERE job_id = ? AND lease = 0",
                           now, request->id));
    } else if (request->control == CONTROL_GO) {
        db_queue(task, SQL("UPDATE push_slices SET due_at = GREATEST(ready_at, ?) "
                           "WHERE job_id = ? AND lease = 0",
                           now, request->id));
    }
}

static bool apply(task_t *task, void *arg)
{
    const request_t *request = arg;
    progresses_t locked;

    if (!job_lock(task, IDS_ONE(request->id), &locked)) {
        return false;
    }
    if (locked.count == 0) {
        return FAIL(task, PROBLEM_NOT_FOUND, "there is no such push, or it is no longer kept");
    }

    progress_t *progress = locked.at;

    if (progress->control == request->control) {
        return true;
    }
    if (progress->control == CONTROL_CANCELLED || progress->finished_at != 0) {
        return FAIL(task, PROBLEM_CONFLICT, "the push is already %s",
                    progress->control == CONTROL_CANCELLED ? "cancelled" : "done");
    }
    progress->control = request->control;
    job_save(task, locked);
    wake_slices(task, request);
    return true;
}

bool job_control(task_t *task, uint64_t id, control_t control)
{
    return txn_run(task, apply, &(request_t){id, control});
}

/* Time runs on while a job is paused, so its slices come back to be recorded as expired. */
void job_shelve(task_t *task, uint64_t id, uint64_t own_lease)
{
    db_queue(task, SQL("UPDATE push_slices SET due_at = expires_at, lease = 0 "
                       "WHERE job_id = ? AND lease IN (0, ?)",
                       id, own_lease));
}

bool job_find_stopped(task_t *task, ids_t jobs, ids_t *paused, ids_t *cancelled)
{
    rows_t rows;
    const bool ok = db_select(
        task, &rows,
        SQL("SELECT id, control FROM push_jobs WHERE id IN (?) AND control <> ? ORDER BY id", jobs,
            CONTROL_GO));

    *paused = *cancelled = (ids_t){};
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);

        ids_add(&task->arena, cell_u64(row[1]) == CONTROL_PAUSED ? paused : cancelled,
                cell_u64(row[0]));
    }
    return ok;
}
