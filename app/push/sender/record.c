#include "push/sender/record.h"

#include "base/metrics.h"
#include "push/job/view.h"
#include "push/lookup.h"
#include "push/report.h"
#include "push/sender/cap.h"
#include "push/sender/pace.h"
#include "push/sender/rows.h"
#include "push/sender/verdict.h"

typedef enum {
    TENURE_LOST,     /* the slice is another sender's, or gone */
    TENURE_HELD,     /* it is ours to write */
    TENURE_RECORDED, /* the attempt that seemed to fail did commit */
} tenure_t;

/* What admission changes in an open delivery, kept in case the transaction is run again. */
typedef struct {
    delivery_t *delivery;
    uint32_t charged_day;
} undo_t;

typedef struct {
    batch_t *batch;
    bool admitting;
    buf_t undo;
    tenure_t *tenures; /* of each piece */
    usec_t began_at;   /* on the steady clock */
} record_t;

typedef struct {
    uint64_t job;
    uint64_t hi;
    int64_t number;
} row_key_t;

static bool fence(task_t *task, record_t *record, pieces_t *held)
{
    batch_t *batch = record->batch;
    slice_keys_t keys = slice_keys_new(&task->arena);
    lookup_t by_key = {.arena = &task->arena};
    rows_t rows;

    for (size_t i = 0; i < batch->count; i++) {
        const slice_t *slice = &batch->pieces[i].slice;
        const row_key_t key = {slice->job, slice->hi, slice->number};

        record->tenures[i] = TENURE_LOST;
        if (!batch->pieces[i].closed) {
            slice_keys_add(&keys, slice);
            lookup_put(&by_key, str_copy(&task->arena, STR_OF(key)), &batch->pieces[i]);
        }
    }

    const sql_t wanted = slice_keys_sql(&keys);
    const bool ok = db_select(task, &rows,
                              SQL("SELECT job_id, hi, number, step FROM push_slices "
                                  "FORCE INDEX (PRIMARY) WHERE ? AND lease = ? FOR UPDATE",
                                  &wanted, batch->lease));

    *held = (pieces_t){.at = ARENA_NEW(&task->arena, piece_t *, rows.count)};
    for (size_t i = 0; ok && i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);
        const row_key_t key = {cell_u64(row[0]), cell_u64(row[1]), cell_i64(row[2])};
        piece_t *piece = lookup_get(&by_key, STR_OF(key));
        const bool unwritten = cell_u64(row[3]) == piece->slice.step;

        record->tenures[piece - batch->pieces] = unwritten ? TENURE_HELD : TENURE_RECORDED;
        if (unwritten) {
            held->at[held->count++] = piece;
        }
    }
    return ok;
}

/* Fixes which deliveries this record takes. The loop may go on deciding others meanwhile. */
static void take_decided(batch_t *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        verdict_review_t review = verdict_review_new(&batch->pieces[i]);

        for (size_t k = 0; !batch->pieces[i].closed && k < batch->pieces[i].count; k++) {
            delivery_t *delivery = &batch->pieces[i].deliveries[k];

            if (delivery_phase(delivery) == PHASE_DECIDED) {
                verdict_review(&review, delivery);
                delivery_set_phase(delivery, PHASE_RECORDING);
            }
        }
    }
}

static bool admit(task_t *task, const record_t *record, pieces_t held, progresses_t locked)
{
    const undo_t *undo = (const undo_t *)record->undo.ptr;

    for (size_t i = 0; i < record->undo.len / sizeof(*undo); i++) {
        undo[i].delivery->note.charged_day = undo[i].charged_day;
        undo[i].delivery->not_before = 0;
        delivery_set_phase(undo[i].delivery, PHASE_OPEN);
    }
    if (!cap_charge(task, held)) {
        return false;
    }
    for (size_t i = 0; i < held.count; i++) {
        pace_piece(held.at[i], job_progress_among(locked, held.at[i]->slice.job), clock_now());
    }
    take_decided(record->batch);
    return true;
}

static bool write_pieces(task_t *task, pieces_t held, progresses_t locked)
{
    piece_rows_t rows = piece_rows_new(&task->arena, clock_now());
    buf_t events = {.arena = &task->arena};

    for (size_t i = 0; i < held.count; i++) {
        const piece_t *piece = held.at[i];
        progress_t *progress = job_progress_among(locked, piece->slice.job);

        piece_rows_add(&rows, piece, progress);
        if (progress->started_at == 0) {
            progress->started_at = piece->batch->claimed_at;
        }
        if (progress->open_slices == 0) {
            progress->finished_at = rows.now;
            if (report_is_wanted()) {
                job_emit_finished(&events, piece->job, progress);
            }
        }
    }
    job_save(task, locked);
    return piece_rows_write(task, &rows) && cap_refund(task, held) &&
           report_add(task, buf_str(&events));
}

static bool write_record(task_t *task, void *arg)
{
    record_t *record = arg;
    const ids_t jobs = batch_jobs(&task->arena, record->batch);
    progresses_t locked;
    pieces_t held;

    record->began_at = clock_steady();
    if (!job_lock(task, jobs, &locked) || !fence(task, record, &held)) {
        return false;
    }
    if (locked.count != jobs.count) { /* somebody deleted one by hand: leave the batch to lapse */
        memset(record->tenures, 0, record->batch->count * sizeof(*record->tenures));
        return true;
    }
    return (!record->admitting || admit(task, record, held, locked)) &&
           write_pieces(task, held, locked);
}

/* The last row stands for devices that have no provider. */
typedef int64_t outcome_counts_t[PROVIDER_MAX_COUNT + 1][OUTCOME_NOT_IN_AUDIENCE + 1];

static void publish(outcome_counts_t counts)
{
    for (size_t i = 0; i <= provider_count(); i++) {
        const char *provider = i < provider_count() ? provider_at(i)->name : "none";

        for (size_t outcome = OUTCOME_ACCEPTED; outcome < OUTCOMES_COUNTED; outcome++) {
            if (counts[i][outcome] > 0) {
                metric_add(METRIC_PUSH_OUTCOMES, LABELS(provider, outcome_names[outcome]),
                           counts[i][outcome]);
            }
        }
    }
}

/* Returns how many deliveries are still in hand. */
static size_t note_recorded(piece_t *piece, tenure_t tenure, outcome_counts_t counts)
{
    size_t in_hand = 0;

    for (size_t i = 0; tenure != TENURE_LOST && i < piece->count; i++) {
        delivery_t *delivery = &piece->deliveries[i];
        const phase_t phase = delivery_phase(delivery);

        if (phase == PHASE_RECORDING) {
            const size_t row =
                delivery->provider != nullptr ? delivery->provider->index : provider_count();

            counts[row][reason_outcome(delivery->note.reason)]++;
            delivery_set_phase(delivery, PHASE_RECORDED);
        }
        in_hand += phase < PHASE_RECORDING;
    }
    piece->slice.stage = STAGE_HELD;
    piece->slice.step++;
    piece->closed = in_hand == 0;
    return in_hand;
}

static bool commit(task_t *task, record_t *record)
{
    batch_t *batch = record->batch;
    outcome_counts_t counts = {};
    bool renewed = true;

    record->tenures = ARENA_NEW(&task->arena, tenure_t, batch->count);
    batch->in_doubt = !txn_run(task, write_record, record);
    if (batch->in_doubt) {
        return false;
    }

    batch->unrecorded = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->unrecorded += note_recorded(&batch->pieces[i], record->tenures[i], counts);
        renewed &= record->tenures[i] != TENURE_RECORDED;
    }
    if (renewed) {
        batch->lease_until = record->began_at + push_settings.lease;
    }
    batch->recorded_at = clock_steady();
    publish(counts);
    return true;
}

bool record_admission(task_t *task, batch_t *batch)
{
    record_t record = {.batch = batch, .admitting = true, .undo.arena = &task->arena};

    for (size_t i = 0; i < batch->count; i++) {
        const piece_t *piece = &batch->pieces[i];

        for (size_t k = 0; (cap_applies(piece) || piece->job->rate != 0) && k < piece->count; k++) {
            const undo_t undo = {&piece->deliveries[k], piece->deliveries[k].note.charged_day};

            if (delivery_phase(undo.delivery) == PHASE_OPEN) {
                buf_add(&record.undo, STR_OF(undo));
            }
        }
    }
    return record.undo.len == 0 || commit(task, &record);
}

bool record_progress(task_t *task, batch_t *batch)
{
    if (!batch->in_doubt) {
        take_decided(batch);
    }
    return commit(task, &(record_t){.batch = batch});
}
