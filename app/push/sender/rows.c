#include "push/sender/rows.h"

#include "push/device/unbind.h"
#include "push/ledger/ledger.h"

/* A slice to come, while its roster grows. */
typedef struct {
    slice_t slice;
    roster_t roster;
} sequel_t;

typedef struct {
    piece_rows_t *rows;
    const piece_t *piece;
    progress_t *progress;
    roster_t final;
    roster_t in_hand;
    buf_t sequels;
} sorting_t;

piece_rows_t piece_rows_new(arena_t *arena, usec_t now)
{
    return (piece_rows_t){.arena = arena,
                          .now = now,
                          .slices = sql_new(arena),
                          .ledger = sql_new(arena),
                          .closed = slice_keys_new(arena),
                          .dead_tokens.arena = arena};
}

static roster_entry_t entry_of(const piece_t *piece, const delivery_t *delivery, bool pending)
{
    const bool raw = piece->job->audience.kind == AUDIENCE_TOKENS;

    return (roster_entry_t){delivery->owner, (uint32_t)delivery->device,
                            raw && pending ? delivery->token : STR("")};
}

static bool waits_for_provider(reason_t reason)
{
    return reason == REASON_PROVIDER_BUSY || reason == REASON_PROVIDER_HALTED ||
           reason == REASON_RETRYING || reason == REASON_MISCONFIGURED;
}

static slice_t sequel_for(const sorting_t *sorting, const delivery_t *delivery)
{
    const note_t *note = &delivery->note;
    const bool cancelled = sorting->progress->control == CONTROL_CANCELLED;
    const bool for_provider = waits_for_provider(note->reason) && !cancelled;
    slice_t slice = sorting->piece->slice;

    if (note->reason == REASON_CHANGING_HANDS) {
        slice.lo = slice.hi = STRAY_RANGE;
    }
    slice.stage = STAGE_HELD;
    slice.provider = for_provider ? note->provider : STR("");
    slice.reason = note->reason;
    slice.detail = for_provider ? note->detail : STR("");
    slice.attempts += for_provider && delivery->not_before != 0;
    slice.expires_at = delivery->expires_at;
    slice.ready_at = MAX(MIN(delivery->not_before, slice.expires_at), sorting->rows->now);
    slice.due_at = cancelled ? sorting->rows->now : slice.ready_at;
    slice.lease = 0;
    slice.step = 0;
    return slice;
}

/* The newest sequel is the likeliest, so the search runs backwards. */
static roster_t *sequel_roster(sorting_t *sorting, const delivery_t *delivery)
{
    const sequel_t wanted = {sequel_for(sorting, delivery), {.groups.arena = sorting->rows->arena}};
    const size_t count = sorting->sequels.len / sizeof(sequel_t);

    for (size_t i = count; i-- > 0;) {
        sequel_t *sequel = (sequel_t *)sorting->sequels.ptr + i;

        if (sequel->slice.ready_at == wanted.slice.ready_at &&
            sequel->slice.expires_at == wanted.slice.expires_at &&
            sequel->slice.reason == wanted.slice.reason &&
            str_equal(sequel->slice.provider, wanted.slice.provider)) {
            return &sequel->roster;
        }
    }
    buf_add(&sorting->sequels, STR_OF(wanted));
    return &((sequel_t *)sorting->sequels.ptr)[count].roster;
}

static void add_final(sorting_t *sorting, const delivery_t *delivery, outcome_t outcome)
{
    const roster_entry_t entry = entry_of(sorting->piece, delivery, false);
    note_t note = delivery->note;

    /* An earlier attempt's reply explains an expiry, but nothing else. */
    if (outcome == OUTCOME_DISABLED || outcome == OUTCOME_CAPPED) {
        note.status = 0;
        note.detail = STR("");
    }
    roster_add(&sorting->final, &note, &entry);
    if (outcome != OUTCOME_NOT_IN_AUDIENCE) {
        sorting->progress->counts[OUTCOME_PENDING]--;
        sorting->progress->counts[outcome]++;
    }
    if (note.reason == REASON_TOKEN_DEAD) {
        const dead_token_t dead = {delivery->token, note.provider, delivery->dead_since,
                                   note.detail};

        buf_add(&sorting->rows->dead_tokens, STR_OF(dead));
    }
}

static void sort_delivery(sorting_t *sorting, const delivery_t *delivery)
{
    const piece_t *piece = sorting->piece;
    const phase_t phase = delivery_phase(delivery);
    const outcome_t outcome =
        phase == PHASE_RECORDING ? reason_outcome(delivery->note.reason) : OUTCOME_PENDING;

    if (phase == PHASE_RECORDED) {
        return;
    }
    if (piece->slice.stage != STAGE_HELD && outcome != OUTCOME_NOT_IN_AUDIENCE) {
        sorting->progress->counts[OUTCOME_PENDING]++;
    }
    if (outcome != OUTCOME_PENDING) {
        add_final(sorting, delivery, outcome);
        return;
    }

    const roster_entry_t entry = entry_of(piece, delivery, true);

    if (phase == PHASE_RECORDING) {
        roster_add(sequel_roster(sorting, delivery), &delivery->note, &entry);
    } else {
        const note_t note = {.reason = REASON_QUEUED,
                             .charged_day = delivery->note.charged_day,
                             .provider = delivery->note.provider};

        roster_add(&sorting->in_hand, &note, &entry);
    }
}

static void add_held(piece_rows_t *rows, slice_t *slice, const roster_t *roster)
{
    slice->stage = STAGE_HELD;
    slice->size = roster->count;
    slice->roster = roster_pack(roster);
    slice_add_row(&rows->slices, slice);
}

void piece_rows_add(piece_rows_t *rows, const piece_t *piece, progress_t *locked)
{
    sorting_t sorting = {rows,
                         piece,
                         locked,
                         .final.groups.arena = rows->arena,
                         .in_hand.groups.arena = rows->arena,
                         .sequels.arena = rows->arena};
    slice_t own = piece->slice;

    for (size_t i = 0; i < piece->count; i++) {
        sort_delivery(&sorting, &piece->deliveries[i]);
    }
    if (sorting.final.count > 0) {
        ledger_add_row(&rows->ledger, &own, ++locked->last_number, rows->now,
                       roster_pack(&sorting.final));
    }
    for (size_t i = 0; i < sorting.sequels.len / sizeof(sequel_t); i++) {
        sequel_t *sequel = (sequel_t *)sorting.sequels.ptr + i;

        sequel->slice.number = ++locked->last_number;
        locked->open_slices++;
        add_held(rows, &sequel->slice, &sequel->roster);
    }

    if (sorting.in_hand.count == 0) {
        locked->open_slices--;
        slice_keys_add(&rows->closed, &own);
        return;
    }
    own.reason = waits_for_provider(own.reason) ? own.reason : REASON_QUEUED;
    own.due_at = rows->now + push_settings.lease;
    own.step++;
    add_held(rows, &own, &sorting.in_hand);
}

bool piece_rows_write(task_t *task, const piece_rows_t *rows)
{
    ledger_write(task, &rows->ledger);
    slice_write(task, &rows->slices);
    if (!slice_keys_are_empty(&rows->closed)) {
        const sql_t closed = slice_keys_sql(&rows->closed);

        db_queue(task, SQL("DELETE s FROM push_slices s FORCE INDEX (PRIMARY) WHERE ?", &closed));
    }
    return device_retire_tokens(task, (const dead_token_t *)rows->dead_tokens.ptr,
                                rows->dead_tokens.len / sizeof(dead_token_t), nullptr);
}
