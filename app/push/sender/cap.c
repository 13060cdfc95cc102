#include "push/sender/cap.h"

#include "push/ledger/ledger.h"
#include "push/sender/purse.h"

/* What the job has on record about one owner. */
typedef struct {
    uint32_t charged_day;
    bool served; /* a device has it, or may yet get it */
} standing_t;

static void note_standings(standing_t *standings, ids_t owners, parts_t parts)
{
    for (size_t i = 0; i < parts.count; i++) {
        for (roster_reader_t reader = {.rest.rest = parts.at[i].roster}; roster_next(&reader);) {
            const ptrdiff_t at = ids_find(owners, reader.entry.owner);
            const outcome_t outcome = reason_outcome(reader.note.reason);

            if (at >= 0) {
                standings[at].charged_day = MAX(standings[at].charged_day, reader.note.charged_day);
                standings[at].served |= outcome == OUTCOME_PENDING || outcome == OUTCOME_ACCEPTED;
            }
        }
    }
}

/* An owner's devices can lie in several slices and ledger parts: of its range, or of strays. */
static standing_t *read_standings(task_t *task, const piece_t *piece, ids_t owners)
{
    standing_t *standings = ARENA_NEW(&task->arena, standing_t, owners.count);
    parts_t parts = {};

    for (size_t i = 0; i < owners.count; i++) {
        if (i > 0 && (piece->slice.hi != STRAY_RANGE || owners.at[i] <= parts.hi)) {
            continue;
        }
        if (piece->slice.hi == STRAY_RANGE
                ? !ledger_read_around(task, piece->job, owners.at[i], &parts)
                : !ledger_read_range(task, piece->slice.job, piece->slice.hi, &parts)) {
            return nullptr;
        }
        note_standings(standings, owners, parts);
    }
    return standings;
}

static bool is_unpaid(const delivery_t *delivery)
{
    return delivery_phase(delivery) == PHASE_OPEN && delivery->note.charged_day == 0;
}

/* Owners come in order, so the list is sorted. */
static void add_once(arena_t *arena, ids_t *owners, uint64_t owner)
{
    if (owners->count == 0 || owners->at[owners->count - 1] != owner) {
        ids_add(arena, owners, owner);
    }
}

/* A sibling may have paid already: one that did not wait for its local time, or a stray. */
static bool share_earlier_charges(task_t *task, const piece_t *piece)
{
    ids_t owners = {};

    for (size_t i = 0; i < piece->count; i++) {
        if (is_unpaid(&piece->deliveries[i])) {
            add_once(&task->arena, &owners, piece->deliveries[i].owner);
        }
    }

    const standing_t *standings = read_standings(task, piece, owners);

    for (size_t i = 0; standings != nullptr && i < piece->count; i++) {
        delivery_t *delivery = &piece->deliveries[i];

        if (is_unpaid(delivery)) {
            delivery->note.charged_day = standings[ids_find(owners, delivery->owner)].charged_day;
        }
    }
    return standings != nullptr;
}

typedef struct {
    const piece_t *piece;
    size_t first; /* of the owner's unpaid deliveries */
    uint32_t day;
    uint8_t *count;
} bill_t;

static void add_bills(buf_t *bills, purse_t *purse, const piece_t *piece)
{
    for (size_t i = 0; i < piece->count;) {
        const delivery_t *delivery = &piece->deliveries[i];

        if (!is_unpaid(delivery)) {
            i++;
            continue;
        }

        const uint32_t day = (uint32_t)(delivery->owner_clock->wall_now / DAY);
        const bill_t bill = {piece, i, day,
                             purse_count(purse, piece->job->category, day, delivery->owner)};

        buf_add(bills, STR_OF(bill));
        i = piece_owner_end(piece, i);
    }
}

/* `paid` has the bills of held pieces, two of which can have devices of one owner. */
static void settle(bill_t *bill, lookup_t *paid)
{
    const uint64_t key[] = {bill->piece->slice.job, bill->piece->deliveries[bill->first].owner};
    const bill_t *earlier = lookup_get(paid, STR_OF(key));
    const bool affordable = earlier != nullptr || *bill->count < bill->piece->category->daily_cap;
    const size_t end = piece_owner_end(bill->piece, bill->first);

    if (earlier != nullptr) {
        bill->day = earlier->day;
    } else if (affordable) {
        ++*bill->count;
        if (bill->piece->slice.stage == STAGE_HELD) {
            lookup_put(paid, str_copy(paid->arena, STR_OF(key)), bill);
        }
    }
    for (size_t i = bill->first; i < end; i++) {
        delivery_t *delivery = &bill->piece->deliveries[i];

        if (!is_unpaid(delivery)) {
            continue;
        }
        if (affordable) {
            delivery->note.charged_day = bill->day;
        } else {
            delivery_decide(delivery, REASON_DAILY_CAP);
        }
    }
}

bool cap_charge(task_t *task, pieces_t pieces)
{
    purse_t purse = purse_open(task);
    buf_t bills = {.arena = &task->arena};
    lookup_t paid = {.arena = &task->arena};

    for (size_t i = 0; i < pieces.count; i++) {
        const piece_t *piece = pieces.at[i];

        if (!cap_applies(piece)) {
            continue;
        }
        if ((piece->slice.stage == STAGE_HELD || slice_is_part_of_scan(&piece->slice)) &&
            !share_earlier_charges(task, piece)) {
            return false;
        }
        add_bills(&bills, &purse, piece);
    }
    if (!purse_lock(&purse)) {
        return false;
    }

    for (size_t i = 0; i < bills.len / sizeof(bill_t); i++) {
        settle((bill_t *)bills.ptr + i, &paid);
    }
    purse_save(&purse);
    return true;
}

static bool may_free_a_charge(const piece_t *piece, const delivery_t *delivery)
{
    if (delivery_phase(delivery) != PHASE_RECORDING) {
        return false;
    }

    const outcome_t outcome = reason_outcome(delivery->note.reason);

    return outcome != OUTCOME_PENDING && outcome != OUTCOME_ACCEPTED &&
           (delivery->note.charged_day != 0 || piece->slice.stage == STAGE_HELD);
}

/* `paid_back` keeps two pieces of one range from both paying an owner back. */
static bool find_refunds(purse_t *purse, const piece_t *piece, lookup_t *paid_back, buf_t *counts)
{
    arena_t *arena = &purse->task->arena;
    ids_t owners = {};

    for (size_t i = 0; i < piece->count; i++) {
        if (may_free_a_charge(piece, &piece->deliveries[i])) {
            add_once(arena, &owners, piece->deliveries[i].owner);
        }
    }

    standing_t *standings = read_standings(purse->task, piece, owners);

    for (size_t i = 0; standings != nullptr && i < owners.count; i++) {
        const uint64_t key[] = {piece->slice.job, owners.at[i]};
        const uint32_t day = standings[i].charged_day;

        if (day != 0 && !standings[i].served && lookup_get(paid_back, STR_OF(key)) == nullptr) {
            const uint8_t *count = purse_count(purse, piece->job->category, day, owners.at[i]);

            lookup_put(paid_back, str_copy(arena, STR_OF(key)), standings);
            buf_add(counts, STR_OF(count));
        }
    }
    return standings != nullptr;
}

bool cap_refund(task_t *task, pieces_t pieces)
{
    purse_t purse = purse_open(task);
    lookup_t paid_back = {.arena = &task->arena};
    buf_t counts = {.arena = &task->arena};

    for (size_t i = 0; i < pieces.count; i++) {
        if (cap_applies(pieces.at[i]) && !find_refunds(&purse, pieces.at[i], &paid_back, &counts)) {
            return false;
        }
    }
    if (!purse_lock(&purse)) {
        return false;
    }

    for (size_t i = 0; i < counts.len / sizeof(uint8_t *); i++) {
        uint8_t *count = ((uint8_t **)counts.ptr)[i];

        *count -= *count > 0;
    }
    purse_save(&purse);
    return true;
}
