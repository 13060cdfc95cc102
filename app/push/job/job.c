#include "push/job/job.h"

#include <stdlib.h>

#include "http/input.h"
#include "push/zone.h"

constexpr int LEAST_SLICE = 10;

const char *const lane_names[] = {"normal", "urgent", "bulk", nullptr};
const char *const origin_names[] = {"broadcast", "direct", "automatic", nullptr};

#define PLAN_COLUMNS                                                                          \
    "origin, created_at, label, lane, category, audience, source, also_group, actor, topic, " \
    "listed, filter, message, verbatim, too_soon, due_at, local_time, ttl, rate, estimated"

#define PROGRESS_COLUMNS                                                            \
    "id, control, started_at, finished_at, paced_until, open_slices, last_number, " \
    "pending, accepted, disabled, capped, dead_token, expired, cancelled, failed"

const char job_columns[] = PLAN_COLUMNS ", id, open_slices, last_number, shard, subjects";

static const str_t *read_progress(const str_t *cell, progress_t *progress)
{
    progress->job = cell_u64(*cell++);
    progress->control = (control_t)cell_u64(*cell++);
    progress->started_at = cell_i64(*cell++);
    progress->finished_at = cell_i64(*cell++);
    progress->paced_until = cell_i64(*cell++);
    progress->open_slices = cell_i64(*cell++);
    progress->last_number = cell_i64(*cell++);
    for (size_t outcome = 0; outcome < OUTCOMES_COUNTED; outcome++) {
        progress->counts[outcome] = cell_i64(*cell++);
    }
    return cell;
}

static void read_job(const str_t *cell, job_t *job)
{
    cell = read_progress(cell, &job->progress);
    job->id = job->progress.job;
    job->delivered = cell_u64(*cell++);
    job->opened = cell_u64(*cell++);
    job->origin = (origin_t)cell_u64(*cell++);
    job->created_at = cell_i64(*cell++);
    job->label = *cell++;
    job->lane = (lane_kind_t)cell_u64(*cell++);
    job->category = *cell++;
    job->audience.kind = (audience_kind_t)cell_u64(*cell++);
    job->audience.source = cell_u64(*cell++);
    job->audience.also_group = cell_u64(*cell++);
    job->audience.actor = cell_u64(*cell++);
    job->audience.topic = *cell++;
    job->audience.listed = cell_u64(*cell++);
    job->filter = *cell++;
    job->message = *cell++;
    job->verbatim = cell_u64(*cell++) != 0;
    job->too_soon = cell_u64(*cell++) != 0;
    job->due_at = cell_i64(*cell++);
    job->local_time = cell_i64(*cell++);
    job->ttl = cell_i64(*cell++);
    job->rate = (uint32_t)cell_u64(*cell++);
    job->estimated = cell_u64(*cell);
}

void job_add_row(sql_t *rows, const job_t *job, ids_t subjects)
{
    const audience_t *audience = &job->audience;
    const str_t packed = {(const char *)subjects.at, subjects.count * sizeof(uint64_t)};

    sql_join(rows, ",",
             SQL("(?,?,?,?,?,?,?,?,?,?,?,", job->origin, job->created_at, job->label, job->lane,
                 job->category, audience->kind, audience->source, audience->also_group,
                 audience->actor, audience->topic, audience->listed));
    sql_add(rows, SQL("?,?,?,?,?,?,?,?,?,?,?,?,?,?)", job->filter, job->message, job->verbatim,
                      job->too_soon, job->due_at, job->local_time, job->ttl, job->rate,
                      job->estimated, job->id, job->progress.open_slices, job->progress.last_number,
                      job->id % JOB_SHARDS, packed));
}

bool job_load_all(task_t *task, ids_t ids, jobs_t *jobs)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT " PROGRESS_COLUMNS ", delivered, opened, " PLAN_COLUMNS
                       " FROM push_jobs WHERE id IN (?) ORDER BY id",
                       ids))) {
        return false;
    }

    *jobs = (jobs_t){ARENA_NEW(&task->arena, job_t, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        job_t *job = &jobs->at[i];

        read_job(rows_at(&rows, i), job);
        if (job->filter.len > 0) {
            job->audience.filter = input_from_json(task, &filter_shape, job->filter);
            if (job->audience.filter == nullptr) {
                return false;
            }
        }
    }
    return true;
}

bool job_load(task_t *task, uint64_t id, job_t *job)
{
    jobs_t jobs;

    if (!job_load_all(task, IDS_ONE(id), &jobs)) {
        return false;
    }
    if (jobs.count == 0) {
        return FAIL(task, PROBLEM_NOT_FOUND, "there is no such push, or it is no longer kept");
    }
    *job = jobs.at[0];
    return true;
}

/* Both job_t and progress_t start with the id. */
static int compare_id(const void *id, const void *element)
{
    const uint64_t a = *(const uint64_t *)id;
    const uint64_t b = *(const uint64_t *)element;

    return COMPARE(a, b);
}

const job_t *job_among(jobs_t jobs, uint64_t id)
{
    return bsearch(&id, jobs.at, jobs.count, sizeof(*jobs.at), compare_id);
}

usec_t job_expires_at(const job_t *job)
{
    return (job->local_time != 0 ? job->local_time + ZONE_MOST_BEHIND : job->due_at) + job->ttl;
}

size_t job_slice_size(const job_t *job)
{
    const size_t size = (size_t)push_settings.slice_size;

    return job->rate != 0 ? MIN(MAX(job->rate * (size_t)2, LEAST_SLICE), size) : size;
}

bool job_lock(task_t *task, ids_t ids, progresses_t *locked)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT " PROGRESS_COLUMNS " FROM push_jobs FORCE INDEX (PRIMARY) "
                       "WHERE id IN (?) ORDER BY id FOR UPDATE",
                       ids))) {
        return false;
    }

    *locked = (progresses_t){ARENA_NEW(&task->arena, progress_t, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        read_progress(rows_at(&rows, i), &locked->at[i]);
    }
    return true;
}

progress_t *job_progress_among(progresses_t locked, uint64_t id)
{
    return bsearch(&id, locked.at, locked.count, sizeof(*locked.at), compare_id);
}

void job_save(task_t *task, progresses_t locked)
{
    sql_t rows = sql_new(&task->arena);

    for (size_t i = 0; i < locked.count; i++) {
        const progress_t *each = &locked.at[i];

        sql_join(&rows, ",",
                 SQL("(?,?,?,?,?,?,?", each->job, each->control, each->started_at,
                     each->finished_at, each->paced_until, each->open_slices, each->last_number));
        for (size_t outcome = 0; outcome < OUTCOMES_COUNTED; outcome++) {
            sql_add(&rows, SQL(",?", each->counts[outcome]));
        }
        sql_add(&rows, SQL(")"));
    }
    if (locked.count > 0) {
        db_queue(task, SQL("INSERT INTO push_jobs (" PROGRESS_COLUMNS ") VALUES ? "
                           "ON DUPLICATE KEY UPDATE control = VALUES(control), "
                           "started_at = VALUES(started_at), finished_at = VALUES(finished_at), "
                           "paced_until = VALUES(paced_until), open_slices = VALUES(open_slices), "
                           "last_number = VALUES(last_number), pending = VALUES(pending), "
                           "accepted = VALUES(accepted), disabled = VALUES(disabled), "
                           "capped = VALUES(capped), dead_token = VALUES(dead_token), "
                           "expired = VALUES(expired), cancelled = VALUES(cancelled), "
                           "failed = VALUES(failed)",
                           &rows));
    }
}
