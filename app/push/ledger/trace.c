#include "push/ledger/trace.h"

#include "base/emit.h"
#include "push/device/desk.h"
#include "push/ledger/explain.h"
#include "push/ledger/mark.h"
#include "push/provider/provider.h"

constexpr int MAX_MOVES = 1000; /* of a user or a device that are looked at, newest first */
constexpr int MAX_DEPARTED = 100;
constexpr int MAX_EARLIER_OWNERS = 8;

typedef struct {
    task_t *task;
    const job_t *job;
    buf_t findings;
} tracer_t;

static findings_t findings_of(const tracer_t *tracer)
{
    return (findings_t){(finding_t *)tracer->findings.ptr,
                        tracer->findings.len / sizeof(finding_t)};
}

static void add(tracer_t *tracer, finding_t finding, str_t device_id, uint64_t user)
{
    finding.entry.name = device_id;
    finding.user = user;
    buf_add(&tracer->findings, STR_OF(finding));
}

static bool finish(const tracer_t *tracer, findings_t *findings)
{
    *findings = findings_of(tracer);
    return mark_fill_in(tracer->task, tracer->job->id, *findings);
}

static uint32_t tag_of(str_t device_id)
{
    return (uint32_t)roster_hash(device_id);
}

static bool find_raw_token(const tracer_t *tracer, str_t token, finding_t *finding)
{
    const roster_entry_t entry = roster_token_entry(token);
    evidence_t evidence;

    if (!evidence_gather(tracer->task, tracer->job, entry.owner, &evidence)) {
        return false;
    }

    const finding_t *found = evidence_find(&evidence, entry.tag);
    const bool queued = ids_contain(evidence.listed, entry.tag);

    *finding = found != nullptr
                   ? *found
                   : (finding_t){.entry = entry,
                                 .note.reason = queued ? REASON_QUEUED : REASON_NOT_LISTED,
                                 .basis = queued ? BASIS_QUEUE : BASIS_LEDGER};
    return true;
}

static bool add_current(tracer_t *tracer, const evidence_t *evidence, const device_t *device)
{
    const finding_t *found = evidence_find(evidence, tag_of(device->id));
    finding_t finding = {.entry = {.owner = device->owner, .tag = tag_of(device->id)}};
    bool ok = true;

    if (tracer->job->audience.kind == AUDIENCE_TOKENS) {
        ok = find_raw_token(tracer, device->token, &finding);
    } else if (found != nullptr) {
        finding = *found;
    } else {
        ok = explain_absence(tracer->task, tracer->job, evidence, device, &finding);
    }
    add(tracer, finding, device->id, device->user);
    return ok;
}

static bool is_added(const tracer_t *tracer, uint32_t tag)
{
    const findings_t findings = findings_of(tracer);

    for (size_t i = 0; i < findings.count; i++) {
        if (findings.at[i].entry.name.len > 0 && tag_of(findings.at[i].entry.name) == tag) {
            return true;
        }
    }
    return false;
}

static reason_t reason_of_move(move_kind_t kind)
{
    return kind == MOVE_SIGNED_OUT ? REASON_SIGNED_OUT
           : kind == MOVE_TAKEN    ? REASON_DEVICE_TAKEN
                                   : REASON_DEVICE_DELETED;
}

/* `absent` is what holds for the user regardless of devices. */
static void add_departed(tracer_t *tracer, const rows_t *moves, const evidence_t *evidence,
                         const finding_t *absent)
{
    for (size_t i = 0; i < moves->count; i++) {
        const str_t *move = rows_at(moves, i);
        const finding_t *found = evidence_find(evidence, tag_of(move[0]));
        const finding_t left = {.note.reason = reason_of_move((move_kind_t)cell_u64(move[1])),
                                .basis = BASIS_CURRENT_DATA,
                                .time = cell_i64(move[2])};

        if (!is_added(tracer, tag_of(move[0])) &&
            (found != nullptr || absent->note.reason == REASON_NO_DEVICE)) {
            add(tracer, found != nullptr ? *found : left, move[0], evidence->owner);
        }
    }
}

bool trace_load_user(task_t *task, uint64_t user, traced_user_t *traced)
{
    *traced = (traced_user_t){.id = user};
    return user == 0 ||
           (device_find_by_user(task, user, &traced->devices) &&
            db_select(task, &traced->departures,
                      SQL("SELECT device_id, kind, moved_at FROM (SELECT device_id, kind, moved_at "
                          "FROM device_moves FORCE INDEX (PRIMARY) WHERE owner = ? ORDER BY "
                          "moved_at DESC LIMIT ?) newest "
                          "WHERE kind <> ? ORDER BY moved_at DESC LIMIT ?",
                          user, MAX_MOVES, MOVE_TOKEN, MAX_DEPARTED)));
}

bool trace_user(task_t *task, const job_t *job, const traced_user_t *traced, findings_t *findings)
{
    const uint64_t user = traced->id;
    tracer_t tracer = {task, job, {.arena = &task->arena}};
    finding_t absent = {.entry.owner = user};
    evidence_t evidence;

    if (user == 0) {
        add(&tracer, (finding_t){.note.reason = REASON_UNKNOWN_USER, .basis = BASIS_CURRENT_DATA},
            STR(""), 0);
        return finish(&tracer, findings);
    }

    bool ok = evidence_gather(task, job, user, &evidence) &&
              explain_absence(task, job, &evidence, nullptr, &absent);

    for (size_t i = 0; ok && i < traced->devices.count; i++) {
        ok = add_current(&tracer, &evidence, &traced->devices.at[i]);
    }
    if (!ok) {
        return false;
    }
    add_departed(&tracer, &traced->departures, &evidence, &absent);

    /* The ledger outlives the names of devices that are long gone. */
    for (size_t i = 0; i < evidence.found.count; i++) {
        if (!is_added(&tracer, evidence.found.at[i].entry.tag)) {
            add(&tracer, evidence.found.at[i], STR(""), user);
        }
    }
    if (tracer.findings.len == 0) {
        add(&tracer, absent, STR(""), user);
    }
    return finish(&tracer, findings);
}

static bool add_under_earlier_owners(tracer_t *tracer, str_t device_id, const rows_t *moves)
{
    task_t *task = tracer->task;

    for (size_t i = 0; i < moves->count; i++) {
        const uint64_t owner = cell_u64(rows_at(moves, i)[0]);
        uint64_t user = 0;
        evidence_t evidence;

        if (!evidence_gather(task, tracer->job, owner, &evidence) ||
            !db_select_number(task, &user, SQL("SELECT id FROM users WHERE id = ?", owner))) {
            return false;
        }

        const finding_t *found = evidence_find(&evidence, tag_of(device_id));

        if (found != nullptr) {
            add(tracer, *found, device_id, user);
        }
    }
    return true;
}

bool trace_device(task_t *task, const job_t *job, str_t device_id, findings_t *findings)
{
    tracer_t tracer = {task, job, {.arena = &task->arena}};
    evidence_t evidence = {};
    devices_t known;
    rows_t moves;

    if (!device_find(task, device_id, &known) ||
        (known.count > 0 && !evidence_gather(task, job, known.at->owner, &evidence)) ||
        !db_select(task, &moves,
                   SQL("SELECT owner, MAX(moved_at) FROM (SELECT owner, moved_at FROM device_moves "
                       "FORCE INDEX (by_device) WHERE device_id = ? ORDER BY moved_at DESC LIMIT "
                       "?) newest "
                       "WHERE owner <> ? GROUP BY owner ORDER BY 2 DESC LIMIT ?",
                       device_id, MAX_MOVES, evidence.owner, MAX_EARLIER_OWNERS)) ||
        !add_under_earlier_owners(&tracer, device_id, &moves)) {
        return false;
    }

    const bool on_record = evidence_find(&evidence, tag_of(device_id)) != nullptr;

    if (known.count > 0 && (on_record || tracer.findings.len == 0) &&
        !add_current(&tracer, &evidence, known.at)) {
        return false;
    }
    if (tracer.findings.len == 0) {
        const reason_t reason = moves.count > 0 ? REASON_DEVICE_DELETED : REASON_NO_DEVICE;

        add(&tracer, (finding_t){.note.reason = reason, .basis = BASIS_CURRENT_DATA}, device_id, 0);
    }
    return finish(&tracer, findings);
}

bool trace_token(task_t *task, const job_t *job, str_t token, findings_t *findings)
{
    tracer_t tracer = {task, job, {.arena = &task->arena}};
    finding_t finding = {.note.reason = REASON_NO_DEVICE, .basis = BASIS_CURRENT_DATA};
    devices_t known = {};

    const bool ok =
        job->audience.kind != AUDIENCE_TOKENS
            ? device_find_by_token(task, token, &known)
            : find_raw_token(&tracer, token, &finding) &&
                  (finding.note.reason != REASON_NOT_LISTED ||
                   find_raw_token(&tracer, provider_respell_token(&task->arena, token), &finding));

    if (!ok || known.count > 0) {
        return ok && trace_device(task, job, known.at->id, findings);
    }
    add(&tracer, finding, STR(""), 0);
    return finish(&tracer, findings);
}

static const char *const basis_names[] = {"ledger", "queue", "current_data", nullptr};

const shape_t finding_shape = {
    .name = "PushOutcome",
    .parts = {(const field_t[]){
        {FIELD_NAMED("device_id", TEXT), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("user", ID), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("outcome", CHOICE), .choices = outcome_names},
        {FIELD_NAMED("reason", CHOICE), .choices = reason_codes},
        {FIELD_NAMED("explanation", TEXT)},
        {FIELD_NAMED("filter", TEXT), .flags = FIELD_OPTIONAL,
         .doc = "The part that does not match."},
        {FIELD_NAMED("basis", CHOICE), .choices = basis_names,
         .doc = "`current_data` means that nothing is on record, so the answer is worked out from "
                "how things stand now."},
        {FIELD_NAMED("time", TIME), .flags = FIELD_NULLABLE,
         .doc = "When the outcome was recorded, or when what explains it happened."},
        {FIELD_NAMED("not_before", TIME), .flags = FIELD_NULLABLE, .doc = "While it is pending."},
        {FIELD_NAMED("provider", TEXT), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("vendor_status", INT), .flags = FIELD_OPTIONAL},
        {FIELD_NAMED("vendor_reply", TEXT), .flags = FIELD_NULLABLE,
         .doc = "To the last attempt that failed."},
        {FIELD_NAMED("delivered_at", TIME), .flags = FIELD_NULLABLE},
        {FIELD_NAMED("opened_at", TIME), .flags = FIELD_NULLABLE},
        {},
    }},
};

static void emit_finding(buf_t *out, const finding_t *finding)
{
    const note_t *note = &finding->note;

    emit_open(out, nullptr, '{');
    emit_str_or_null(out, "device_id", finding->entry.name);
    emit_id(out, "user", finding->user);
    emit_text(out, "outcome", outcome_names[reason_outcome(note->reason)]);
    emit_text(out, "reason", reason_codes[note->reason]);
    emit_text(out, "explanation", reason_table[note->reason].explanation);
    if (finding->filter != nullptr) {
        emit_text(out, "filter", finding->filter);
    }
    emit_text(out, "basis", basis_names[finding->basis]);
    emit_time(out, "time", finding->time);
    emit_time(out, "not_before", finding->not_before);
    emit_str_or_null(out, "provider", note->provider);
    if (note->status != 0) {
        emit_int(out, "vendor_status", note->status);
    }
    emit_str_or_null(out, "vendor_reply", note->detail);
    emit_time(out, "delivered_at", finding->delivered_at);
    emit_time(out, "opened_at", finding->opened_at);
    emit_close(out, '}');
}

void findings_emit(buf_t *out, const char *key, findings_t findings)
{
    emit_open(out, key, '[');
    for (size_t i = 0; i < findings.count; i++) {
        emit_finding(out, &findings.at[i]);
    }
    emit_close(out, ']');
}
