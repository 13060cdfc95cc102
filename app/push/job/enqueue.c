#include "push/job/enqueue.h"

#include "push/job/slice.h"
#include "push/job/subject.h"

/* Rows are sent once they reach this size, which keeps statements within every server's limit. */
constexpr size_t FLUSH_SIZE = 2 * MIB;

constexpr int LEAST_WEIGHT = 50; /* of a slice that needs statements of its own */

bool enqueue_estimates(const job_t *job)
{
    const audience_t *audience = &job->audience;

    return audience->kind == AUDIENCE_USERS && audience->filter == nullptr &&
           audience->listed <= ENQUEUE_FEW_USERS;
}

static bool estimate_short_lists(task_t *task, const enqueued_t *jobs, size_t count)
{
    ids_t users = {};
    rows_t rows = {};

    for (size_t i = 0; i < count; i++) {
        const audience_t *audience = &jobs[i].job->audience;

        for (size_t k = 0; enqueue_estimates(jobs[i].job) && k < audience->listed; k++) {
            ids_add(&task->arena, &users, audience->entries[k].owner);
        }
    }
    if (users.count > 0 &&
        !db_select(task, &rows,
                   SQL("SELECT owner, COUNT(*) FROM devices FORCE INDEX (PRIMARY) "
                       "WHERE owner IN (?) GROUP BY owner ORDER BY owner",
                       users))) {
        return false;
    }

    users.count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        ids_add(&task->arena, &users, cell_u64(rows_at(&rows, i)[0]));
    }
    for (size_t i = 0; i < count; i++) {
        job_t *job = jobs[i].job;

        for (size_t k = 0; enqueue_estimates(job) && k < job->audience.listed; k++) {
            const ptrdiff_t at = ids_find(users, job->audience.entries[k].owner);

            job->estimated = (k > 0 ? job->estimated : 0) +
                             (at >= 0 ? cell_u64(rows_at(&rows, (size_t)at)[1]) : 0);
        }
    }
    return true;
}

/* A push that comes too soon is still a job, so that its trace can say why nobody got it. */
static bool limit_host(task_t *task, job_t *job)
{
    const audience_t *audience = &job->audience;
    const uint64_t host = audience->actor != 0 ? audience->actor : audience->source;
    const usec_t interval = category_find(job->category)->host_interval;
    uint64_t near = 0;

    if (interval == 0 || host == 0 || audience_is_list(audience)) {
        return true;
    }

    db_queue(task, SQL("INSERT INTO push_hosts (host, category, alerted_at, job_id) "
                       "VALUES (?, ?, 0, 0) ON DUPLICATE KEY UPDATE host = host",
                       host, job->category));
    db_queue(task, SQL("DELETE FROM push_hosts WHERE host = ? AND category = ? "
                       "AND alerted_at BETWEEN 1 AND ?",
                       host, job->category, job->created_at - interval));

    /* An alert that was cancelled before it reached anyone does not count. */
    if (!db_select_number(
            task, &near,
            SQL("SELECT COUNT(*) FROM push_hosts h LEFT JOIN push_jobs j ON j.id = h.job_id "
                "WHERE h.host = ? AND h.category = ? AND h.alerted_at > ? AND h.alerted_at < ? "
                "AND (j.control = ? AND j.accepted = 0 AND (j.finished_at <> 0 OR j.due_at > ?)) "
                "IS NOT TRUE",
                host, job->category, job->due_at - interval, job->due_at + interval,
                CONTROL_CANCELLED, job->created_at))) {
        return false;
    }

    job->too_soon = near > 0;
    if (!job->too_soon) {
        db_queue(task, SQL("INSERT INTO push_hosts (host, category, alerted_at, job_id) "
                           "VALUES (?, ?, ?, ?)",
                           host, job->category, job->due_at, job->id));
    }
    return true;
}

typedef struct {
    task_t *task;
    sql_t jobs;
    sql_t slices;
    sql_t subjects;
} writer_t;

static void queue_rows(writer_t *writer)
{
    task_t *task = writer->task;

    if (!sql_is_empty(&writer->jobs)) {
        db_queue(task,
                 SQL("INSERT INTO push_jobs (?) VALUES ?", sql_raw(job_columns), &writer->jobs));
    }
    if (!sql_is_empty(&writer->subjects)) {
        db_queue(task, SQL("INSERT INTO push_subjects (subject, kind, created_at, job_id) VALUES ?",
                           &writer->subjects));
    }
    slice_write(task, &writer->slices);
    writer->jobs.text.len = writer->slices.text.len = writer->subjects.text.len = 0;
}

static bool flush_if_large(writer_t *writer)
{
    if (writer->jobs.text.len + writer->slices.text.len + writer->subjects.text.len < FLUSH_SIZE) {
        return true;
    }
    queue_rows(writer);
    return db_exec(writer->task, nullptr, SQL("DO 0"));
}

static slice_t first_slice(const job_t *job)
{
    /* The estimate says how much work it is only if nothing is filtered out or can change. */
    const bool known = job->audience.filter == nullptr && job->due_at == job->created_at;
    const size_t most = job_slice_size(job);

    return (slice_t){.job = job->id,
                     .hi = OWNER_END,
                     .lane = job->lane,
                     .stage = STAGE_UNCUT,
                     .size = known ? MIN(MAX(job->estimated, LEAST_WEIGHT), most) : most,
                     .ready_at = job->due_at,
                     .expires_at = job_expires_at(job),
                     .due_at = job->due_at};
}

/* Takes the next entries into the slice, and never splits one owner's. */
static size_t cut_list(arena_t *arena, const job_t *job, size_t from, slice_t *slice)
{
    const audience_t *audience = &job->audience;
    const char *provider = audience->provider != nullptr ? audience->provider->name : nullptr;
    const note_t note = {.reason = REASON_LISTED, .provider = str_from(provider)};
    const size_t most = job_slice_size(job);
    roster_t roster = {.groups.arena = arena};
    size_t to = from;

    for (; to < audience->listed &&
           (to - from < most || audience->entries[to].owner == audience->entries[to - 1].owner);
         to++) {
        roster_add(&roster, &note, &audience->entries[to]);
    }

    slice->hi = to < audience->listed ? audience->entries[to - 1].owner : OWNER_END;
    slice->size = MAX(to - from, audience->filter != nullptr ? LEAST_WEIGHT : 1);
    slice->roster = roster_pack(&roster);
    return to;
}

static bool add_slices(writer_t *writer, job_t *job)
{
    const audience_t *audience = &job->audience;
    slice_t slice = first_slice(job);
    size_t taken = 0;

    job->progress.open_slices = 0;
    do {
        if (audience_is_list(audience)) {
            slice.stage = STAGE_LISTED;
            taken = cut_list(&writer->task->arena, job, taken, &slice);
        }
        slice_add_row(&writer->slices, &slice);
        job->progress.open_slices++;
        slice.lo = slice.hi + 1;
        if (!flush_if_large(writer)) {
            return false;
        }
    } while (taken < audience->listed);
    return true;
}

bool enqueue_jobs(task_t *task, const enqueued_t *jobs, size_t count)
{
    arena_t *arena = &task->arena;
    writer_t writer = {task, sql_new(arena), sql_new(arena), sql_new(arena)};

    if (!estimate_short_lists(task, jobs, count)) {
        return false;
    }
    for (size_t i = 0; i < count; i++) {
        job_t *job = jobs[i].job;
        const ids_t subjects = subject_keys(arena, job, jobs[i].cause);

        if (!limit_host(task, job) || !add_slices(&writer, job)) {
            return false;
        }
        job_add_row(&writer.jobs, job, subjects);
        subject_add_rows(&writer.subjects, job->id, job->created_at, subjects);
    }
    queue_rows(&writer);
    return true;
}
