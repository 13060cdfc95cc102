#include "push/sender/resolve.h"

#include <stdlib.h>

#include "push/sender/stray.h"
#include "store/route.h"

typedef struct {
    roster_entry_t entry;
    note_t note;
} member_t;

typedef struct {
    member_t *at;
    size_t count;
} members_t;

static scan_needs_t needs_of(const piece_t *piece)
{
    return (scan_needs_t){
        .locale = piece->message != nullptr && piece->message->translations.count > 0,
        .clocks = piece->category->daily_cap > 0 || piece->category->quiet_hours ||
                  piece->job->local_time != 0,
        .newcomers_since = stray_since(piece),
    };
}

static members_t read_members(arena_t *arena, const slice_t *slice)
{
    buf_t members = {.arena = arena};

    buf_reserve(&members, slice->size * sizeof(member_t));
    for (roster_reader_t reader = {.rest.rest = slice->roster}; roster_next(&reader);) {
        const member_t member = {reader.entry, reader.note};

        buf_add(&members, STR_OF(member));
    }
    return (members_t){(member_t *)members.ptr, members.len / sizeof(member_t)};
}

static int compare_members(const void *left, const void *right)
{
    return COMPARE(((const member_t *)left)->entry.owner, ((const member_t *)right)->entry.owner);
}

static bool lists_devices(const piece_t *piece)
{
    return piece->slice.stage == STAGE_LISTED && piece->job->audience.kind == AUDIENCE_DEVICES;
}

/* A listed device is wanted whoever has it by now. One that is gone keeps its last owner. */
static bool follow_listed_devices(batch_t *batch, const members_t *members)
{
    buf_t named = {.arena = &batch->task.arena};

    for (size_t i = 0; i < batch->count; i++) {
        for (size_t k = 0; lists_devices(&batch->pieces[i]) && k < members[i].count; k++) {
            buf_add(&named, STR_OF(members[i].at[k].entry));
        }
    }

    roster_entry_t *found = (roster_entry_t *)named.ptr;

    if (found == nullptr ||
        !audience_find_owners(&batch->task, found, named.len / sizeof(*found))) {
        return found == nullptr;
    }
    for (size_t i = 0; i < batch->count; i++) {
        for (size_t k = 0; lists_devices(&batch->pieces[i]) && k < members[i].count; k++, found++) {
            roster_entry_t *entry = &members[i].at[k].entry;

            entry->owner = found->owner != 0 ? found->owner : entry->owner;
        }
    }
    return true;
}

static void add_owners(arena_t *arena, ids_t *owners, members_t members)
{
    for (size_t i = 0; i < members.count; i++) {
        ids_add(arena, owners, members.at[i].entry.owner);
    }
}

static bool scan_owners(scanner_t *scanner, ids_t owners, const sql_t *filter, scan_needs_t needs,
                        deliveries_t *found)
{
    audience_range_t range = {sql_new(&scanner->batch->task.arena), "d.owner"};

    *found = (deliveries_t){};
    ids_sort_unique(&owners);
    sql_add(&range.source, SQL("devices d FORCE INDEX (PRIMARY) WHERE d.owner IN (?)", owners));
    return owners.count == 0 || scan_devices(scanner, &range, filter, needs, owners.count, found);
}

static size_t first_of_owner(deliveries_t found, uint64_t owner)
{
    size_t low = 0;

    for (size_t high = found.count; low < high;) {
        const size_t middle = low + (high - low) / 2;

        if (found.at[middle].owner < owner) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/* What a held device brings along: its charge, and the vendor's last words in case it expires. */
static void recall_note(delivery_t *delivery, const note_t *note)
{
    delivery->note.charged_day = note->charged_day;
    delivery->note.status = note->status;
    delivery->note.detail = note->detail;
}

static void adopt_member(buf_t *out, const piece_t *piece, const member_t *member,
                         deliveries_t found)
{
    const roster_entry_t *entry = &member->entry;
    const bool held = piece->slice.stage == STAGE_HELD;
    const bool whole_user = !held && piece->job->audience.kind == AUDIENCE_USERS;
    delivery_t delivery = {.owner = entry->owner, .device = entry->tag, .note = member->note};
    const size_t before = out->len;

    for (size_t i = first_of_owner(found, entry->owner);
         i < found.count && found.at[i].owner == entry->owner; i++) {
        if (whole_user || ((uint32_t)found.at[i].device == entry->tag && out->len == before)) {
            delivery = found.at[i];
            recall_note(&delivery, &member->note);
            buf_add(out, STR_OF(delivery));
        }
    }
    if (out->len == before) {
        delivery_decide(&delivery, held ? REASON_DEVICE_LEFT : REASON_LISTED);
        buf_add(out, STR_OF(delivery));
    }
}

static void adopt_token(buf_t *out, scanner_t *scanner, const member_t *member)
{
    delivery_t delivery = {.owner = member->entry.owner,
                           .device = roster_hash(member->entry.name),
                           .token = member->entry.name,
                           .provider = provider_find(member->note.provider),
                           .clock = scan_clock(scanner, STR("")),
                           .note = member->note};

    delivery.owner_clock = delivery.clock;
    delivery.note.reason = REASON_QUEUED;
    if (delivery.provider == nullptr) {
        delivery_decide(&delivery, REASON_UNKNOWN_PROVIDER);
    }
    buf_add(out, STR_OF(delivery));
}

static void adopt(scanner_t *scanner, piece_t *piece, members_t members, deliveries_t found)
{
    buf_t out = {.arena = &piece->batch->task.arena};

    qsort(members.at, members.count, sizeof(*members.at), compare_members);
    buf_reserve(&out, members.count * sizeof(delivery_t));
    for (size_t i = 0; i < members.count; i++) {
        if (piece->job->audience.kind == AUDIENCE_TOKENS) {
            adopt_token(&out, scanner, &members.at[i]);
        } else {
            adopt_member(&out, piece, &members.at[i], found);
        }
    }
    piece->deliveries = (delivery_t *)out.ptr;
    piece->count = out.len / sizeof(delivery_t);
}

/* Lists without a filter, and held devices, which have passed theirs, need only their owners. */
static bool shares_scan(const piece_t *piece)
{
    return piece->slice.stage == STAGE_HELD ||
           (piece->slice.stage == STAGE_LISTED && piece->job->audience.filter == nullptr);
}

static bool resolve_alone(scanner_t *scanner, piece_t *piece, members_t members)
{
    arena_t *arena = &piece->batch->task.arena;
    const audience_t *audience = &piece->job->audience;
    const sql_t filter = filter_sql(arena, audience->filter, piece->job->due_at);
    deliveries_t found;
    ids_t owners = {};

    if (piece->slice.stage == STAGE_LISTED) {
        add_owners(arena, &owners, members);
        if (!scan_owners(scanner, owners, &filter, needs_of(piece), &found)) {
            return false;
        }
        adopt(scanner, piece, members, found);
        return true;
    }

    const audience_range_t range =
        audience_range(arena, audience, piece->slice.lo, piece->slice.hi);
    const size_t expected = MIN(piece->slice.size, piece->job->estimated);

    /* Strays are settled on the primary, which has every move that the scan can have seen. */
    piece->batch->task.route = piece->scan_route;
    const bool ok = scan_devices(scanner, &range, &filter, needs_of(piece), expected, &found);

    piece->batch->task.route = ROUTE_TO_PRIMARY;
    if (!ok || !stray_settle(piece, &filter, &found)) {
        return false;
    }
    piece->deliveries = found.at;
    piece->count = found.count;
    return true;
}

static bool scan_shared(scanner_t *scanner, const members_t *members, deliveries_t *found)
{
    batch_t *batch = scanner->batch;
    const sql_t everything = filter_sql(&batch->task.arena, nullptr, 0);
    scan_needs_t needs = {.newcomers_since = NO_STRAYS};
    ids_t owners = {};

    for (size_t i = 0; i < batch->count; i++) {
        const piece_t *piece = &batch->pieces[i];

        if (shares_scan(piece) && piece->job->audience.kind != AUDIENCE_TOKENS) {
            add_owners(&batch->task.arena, &owners, members[i]);
            needs.locale |= needs_of(piece).locale;
            needs.clocks |= needs_of(piece).clocks;
        }
    }
    return scan_owners(scanner, owners, &everything, needs, found);
}

bool resolve_batch(batch_t *batch)
{
    arena_t *arena = &batch->task.arena;
    scanner_t scanner = {.batch = batch, .clocks.arena = arena};
    members_t *members = ARENA_NEW(arena, members_t, batch->count);
    deliveries_t shared;

    for (size_t i = 0; i < batch->count; i++) {
        if (batch->pieces[i].slice.stage != STAGE_RANGE) {
            members[i] = read_members(arena, &batch->pieces[i].slice);
        }
    }
    if (!follow_listed_devices(batch, members) || !scan_shared(&scanner, members, &shared)) {
        return false;
    }

    for (size_t i = 0; i < batch->count; i++) {
        piece_t *piece = &batch->pieces[i];

        if (shares_scan(piece)) {
            adopt(&scanner, piece, members[i], shared);
        } else if (!resolve_alone(&scanner, piece, members[i])) {
            return false;
        }
        batch->size += piece->count;
    }
    batch->unrecorded = batch->size;
    return true;
}
