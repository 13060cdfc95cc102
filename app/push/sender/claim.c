#include "push/sender/claim.h"

#include "http/input.h"
#include "push/job/control.h"
#include "store/route.h"

constexpr int MAX_SLICES = 500; /* in a batch */

static bool find_due(task_t *task, claimer_t *claimer, uint64_t blocked, usec_t now, rows_t *due)
{
    sql_t exceptions = sql_new(&task->arena);

    if (claimer->served_count > 0) {
        const ids_t served = {.at = claimer->served, .count = claimer->served_count};

        sql_add(&exceptions, SQL(" AND job_id NOT IN (?)", served));
    }
    for (size_t i = 0; i < provider_count(); i++) {
        if (blocked & (uint64_t)1 << i) {
            const char *name = provider_at(i)->name;

            sql_add(&exceptions, SQL(" AND (provider <> ? OR expires_at <= ?)", name, now));
        }
    }
    return db_select(task, due,
                     SQL("SELECT job_id, hi, number, size FROM push_slices FORCE INDEX (by_due) "
                         "WHERE lane = ? AND due_at <= ? ? ORDER BY due_at LIMIT ?",
                         claimer->lane, now, &exceptions, MAX_SLICES));
}

/* Returns whether the batch is full. */
static bool choose(claimer_t *claimer, const rows_t *due, slice_keys_t *keys)
{
    const size_t room = (size_t)push_settings.slice_size;
    size_t taken = 0;
    size_t size = 0;
    slice_t slice = {};

    while (taken < due->count && size < room) {
        const str_t *row = rows_at(due, taken++);

        slice =
            (slice_t){.job = cell_u64(row[0]), .hi = cell_u64(row[1]), .number = cell_i64(row[2])};
        size += cell_u64(row[3]);
        slice_keys_add(keys, &slice);
    }

    const bool full = size >= room || taken == MAX_SLICES;

    if (full && claimer->served_count < CLAIM_ROUND) {
        claimer->served[claimer->served_count++] = slice.job;
    } else {
        claimer->served_count = 0;
    }
    return full;
}

/* A claim is a conditional UPDATE, because not every engine has SKIP LOCKED. */
static bool lease(batch_t *batch, const slice_keys_t *keys, slices_t *slices)
{
    const sql_t chosen = slice_keys_sql(keys);
    const usec_t now = batch->claimed_at;

    return db_exec(&batch->task, nullptr,
                   SQL("UPDATE push_slices FORCE INDEX (PRIMARY) SET lease = ?, due_at = ? "
                       "WHERE ? AND due_at <= ?",
                       batch->lease, now + push_settings.lease, &chosen, now)) &&
           slice_select(&batch->task, slices, SQL("? AND lease = ?", &chosen, batch->lease));
}

static void attach_job(piece_t *piece, const job_t *job, const piece_t *previous)
{
    static const category_t forgotten = {.name = ""}; /* by the settings, since the job was made */
    task_t *task = &piece->batch->task;
    const category_t *category = category_find(job->category);

    piece->job = job;
    piece->category = category != nullptr ? category : &forgotten;
    piece->control = job->progress.control;
    piece->message = previous != nullptr && previous->job == job
                         ? previous->message
                         : input_from_json(task, &message_shape, job->message);
    task->problem.kind = PROBLEM_NONE;
}

static bool make_pieces(batch_t *batch, slices_t slices)
{
    task_t *task = &batch->task;
    jobs_t jobs;

    batch->pieces = ARENA_NEW(&task->arena, piece_t, slices.count);
    batch->count = slices.count;
    for (size_t i = 0; i < slices.count; i++) {
        batch->pieces[i].slice = slices.at[i];
        batch->pieces[i].batch = batch;
    }
    if (!job_load_all(task, batch_jobs(&task->arena, batch), &jobs)) {
        return false;
    }

    for (size_t i = 0; i < slices.count; i++) {
        const job_t *job = job_among(jobs, slices.at[i].job);

        if (job != nullptr) {
            attach_job(&batch->pieces[i], job, i > 0 ? &batch->pieces[i - 1] : nullptr);
            continue;
        }

        /* Somebody deleted the job by hand. */
        batch->pieces[i].closed = true;
        if (!db_exec(task, nullptr,
                     SQL("DELETE FROM push_slices WHERE job_id = ?", slices.at[i].job))) {
            return false;
        }
    }
    return true;
}

static void drop_closed(batch_t *batch)
{
    size_t kept = 0;

    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->pieces[i].closed) {
            batch->pieces[kept++] = batch->pieces[i];
        }
    }
    batch->count = kept;
}

typedef struct {
    batch_t *batch;
    ids_t jobs;
} shelving_t;

/* The job is read again under its lock, or a resume could come just before the shelving. */
static bool shelve_paused(task_t *task, void *arg)
{
    const shelving_t *shelving = arg;
    batch_t *batch = shelving->batch;
    progresses_t locked;

    if (!job_lock(task, shelving->jobs, &locked)) {
        return false;
    }
    for (size_t i = 0; i < locked.count; i++) {
        if (locked.at[i].control == CONTROL_PAUSED) {
            job_shelve(task, locked.at[i].job, batch->lease);
        }
    }
    for (size_t i = 0; i < batch->count; i++) {
        piece_t *piece = &batch->pieces[i];
        const progress_t *progress = job_progress_among(locked, piece->slice.job);

        if (progress != nullptr) {
            piece->control = progress->control;
            piece->closed = progress->control == CONTROL_PAUSED;
        }
    }
    return true;
}

static bool set_paused_aside(batch_t *batch)
{
    shelving_t shelving = {.batch = batch};

    for (size_t i = 0; i < batch->count; i++) {
        const piece_t *piece = &batch->pieces[i];

        if (piece->control == CONTROL_PAUSED && piece->slice.expires_at > batch->claimed_at) {
            ids_add(&batch->task.arena, &shelving.jobs, piece->slice.job);
        }
    }
    return shelving.jobs.count == 0 || txn_run(&batch->task, shelve_paused, &shelving);
}

typedef struct {
    const piece_t *piece;
    slice_t range;
    bool done;
} cut_t;

/* The rest goes to the back of the queue, which is what makes jobs take turns. */
static bool split(task_t *task, void *arg)
{
    cut_t *cut = arg;
    const slice_t *uncut = &cut->piece->slice;
    const usec_t now = clock_now();
    sql_t row = sql_new(&task->arena);
    progresses_t locked;
    uint64_t changed = 0;

    if (!job_lock(task, IDS_ONE(uncut->job), &locked) || locked.count == 0) {
        return task->problem.kind == PROBLEM_NONE;
    }

    progress_t *progress = locked.at;
    const bool paced = progress->control != CONTROL_CANCELLED;
    const usec_t ready_at =
        MAX(now, paced ? MIN(progress->paced_until - SECOND, uncut->expires_at) : 0);

    if (!db_exec(task, &changed,
                 SQL("UPDATE push_slices SET lo = ?, size = ?, ready_at = ?, due_at = ?, lease = 0 "
                     "WHERE job_id = ? AND hi = ? AND number = ? AND lease = ?",
                     cut->range.hi + 1, cut->range.size, ready_at, ready_at, uncut->job, uncut->hi,
                     uncut->number, uncut->lease))) {
        return false;
    }

    cut->done = changed == 1;
    if (cut->done) {
        cut->range.number = ++progress->last_number;
        progress->open_slices++;
        slice_add_row(&row, &cut->range);
        slice_write(task, &row);
        job_save(task, locked);
    }
    return true;
}

/* A replica must have all that was there when the job fell due, which was before any claim. */
static db_route_t scan_route_for(claimer_t *claimer, uint64_t job)
{
    for (size_t i = 0; i < CLAIM_SIGHTINGS; i++) {
        if (claimer->sightings[i].job == job) {
            return route_for_scan(claimer->sightings[i].at);
        }
    }

    sighting_t *first = &claimer->sightings[claimer->sighted++ % CLAIM_SIGHTINGS];

    *first = (sighting_t){job, clock_steady()};
    return route_for_scan(first->at);
}

static bool cut_range(piece_t *piece)
{
    task_t *task = &piece->batch->task;
    const bool is_over =
        piece->control == CONTROL_CANCELLED || piece->slice.expires_at <= piece->batch->claimed_at;
    cut_t cut = {.piece = piece, .range = piece->slice};

    cut.range.stage = STAGE_RANGE;
    cut.range.size = is_over ? (size_t)push_settings.slice_size : job_slice_size(piece->job);

    task->route = piece->scan_route;
    const bool ok =
        audience_find_end(task, &piece->job->audience, cut.range.lo, cut.range.size, &cut.range.hi);

    task->route = ROUTE_TO_PRIMARY;
    if (!ok) {
        return false;
    }
    if (cut.range.hi != OWNER_END) {
        if (!txn_run(task, split, &cut)) {
            return false;
        }
        piece->closed = !cut.done;
    }
    piece->slice = cut.range;
    return true;
}

static bool claim(claimer_t *claimer, uint64_t blocked, batch_t *batch, bool *more)
{
    slice_keys_t keys = slice_keys_new(&batch->task.arena);
    const bool mid_round = claimer->served_count > 0;
    slices_t slices = {};
    rows_t due;

    batch->claimed_at = clock_now();
    batch->lease_until = clock_steady() + push_settings.lease;
    if (!find_due(&batch->task, claimer, blocked, batch->claimed_at, &due)) {
        return false;
    }
    *more = choose(claimer, &due, &keys) || mid_round;
    if (due.count == 0) {
        return true;
    }

    bool ok = lease(batch, &keys, &slices) &&
              (slices.count == 0 || (make_pieces(batch, slices) && set_paused_aside(batch)));

    for (size_t i = 0; ok && i < batch->count; i++) {
        piece_t *piece = &batch->pieces[i];

        if (piece->slice.stage == STAGE_UNCUT || piece->slice.stage == STAGE_RANGE) {
            piece->scan_route = scan_route_for(claimer, piece->slice.job);
        }
        ok = piece->closed || piece->slice.stage != STAGE_UNCUT || cut_range(piece);
    }
    drop_closed(batch);
    return ok;
}

bool claim_batch(claimer_t *claimer, uint64_t blocked, batch_t *batch, bool *more)
{
    pthread_mutex_lock(&claimer->lock);
    const bool ok = claim(claimer, blocked, batch, more);

    pthread_mutex_unlock(&claimer->lock);
    return ok;
}
