#include "push/ledger/explain.h"

#include "push/ledger/ledger.h"

finding_t *evidence_find(const evidence_t *evidence, uint32_t tag)
{
    for (size_t i = 0; i < evidence->found.count; i++) {
        if (evidence->found.at[i].entry.tag == tag) {
            return &evidence->found.at[i];
        }
    }
    return nullptr;
}

/* The ledger's parts come after the queue's, so a final outcome replaces a pending one. */
static void add_finding(evidence_t *evidence, buf_t *found, const part_t *part,
                        const roster_reader_t *reader)
{
    const finding_t finding = {
        .entry = {.owner = reader->entry.owner, .tag = reader->entry.tag},
        .note = reader->note,
        .basis = part->slice != nullptr ? BASIS_QUEUE : BASIS_LEDGER,
        .time = part->recorded_at,
        .not_before = part->slice != nullptr ? part->slice->ready_at : 0,
    };
    finding_t *earlier = evidence_find(evidence, finding.entry.tag);

    if (earlier != nullptr) {
        *earlier = finding;
        return;
    }
    buf_add(found, STR_OF(finding));
    evidence->found = (findings_t){(finding_t *)found->ptr, found->len / sizeof(finding)};
}

static void read_part(arena_t *arena, evidence_t *evidence, buf_t *found, const part_t *part)
{
    const slice_t *slice = part->slice;

    if (slice != nullptr && slice->stage != STAGE_HELD && slice->lo <= evidence->owner &&
        evidence->owner <= slice->hi) {
        evidence->unreached = true;
        evidence->due_at = slice->ready_at;
    }
    for (roster_reader_t reader = {.rest.rest = part->roster}; roster_next(&reader);) {
        if (reader.entry.owner != evidence->owner) {
            continue;
        }
        if (reader.note.reason == REASON_LISTED) {
            ids_add(arena, &evidence->listed, reader.entry.tag);
        } else {
            add_finding(evidence, found, part, &reader);
        }
    }
}

bool evidence_gather(task_t *task, const job_t *job, uint64_t owner, evidence_t *evidence)
{
    buf_t found = {.arena = &task->arena};
    parts_t parts;

    *evidence = (evidence_t){.owner = owner};
    if (!ledger_read_around(task, job, owner, &parts)) {
        return false;
    }
    for (size_t i = 0; i < parts.count; i++) {
        read_part(&task->arena, evidence, &found, &parts.at[i]);
    }
    ids_sort_unique(&evidence->listed);
    return true;
}

static bool is_listed(const job_t *job, const evidence_t *evidence, uint32_t tag)
{
    return job->audience.kind == AUDIENCE_USERS
               ? evidence->listed.count > 0 || evidence->found.count > 0
               : ids_contain(evidence->listed, tag);
}

static bool began_before(const job_t *job, const evidence_t *evidence, usec_t time)
{
    return !evidence->unreached && time > job->progress.started_at;
}

/* Leaves the reason alone if the owner belongs to the audience. */
static bool check_membership(task_t *task, const job_t *job, const evidence_t *evidence,
                             finding_t *finding)
{
    const audience_t *audience = &job->audience;
    rows_t joined;

    if (audience_is_list(audience) || audience->kind == AUDIENCE_ALL) {
        if (audience_is_list(audience) && !is_listed(job, evidence, finding->entry.tag)) {
            finding->note.reason = REASON_NOT_LISTED;
        }
        return true;
    }
    if (!db_select(task, &joined,
                   SQL("SELECT created_at FROM ? WHERE target = ? AND actor = ? UNION ALL "
                       "SELECT created_at FROM members WHERE target = ? AND actor = ? ORDER BY 1",
                       sql_raw(audience_table(audience->kind)), audience->source, evidence->owner,
                       audience->also_group, evidence->owner))) {
        return false;
    }

    if (evidence->owner == audience->actor && job->origin == ORIGIN_AUTOMATIC) {
        finding->note.reason = REASON_OWN_ACTION;
    } else if (joined.count == 0) {
        finding->note.reason = audience->kind == AUDIENCE_FOLLOWERS ? REASON_NOT_FOLLOWING
                               : audience->kind == AUDIENCE_GROUP   ? REASON_NOT_MEMBER
                                                                    : REASON_NOT_SUBSCRIBED;
    } else if (evidence->found.count == 0 &&
               began_before(job, evidence, cell_i64(joined.cells[0]))) {
        finding->note.reason = REASON_JOINED_LATER;
        finding->time = cell_i64(joined.cells[0]);
    }
    return true;
}

/* Each part runs as the sender ran it, so the two cannot disagree. */
static bool check_filter(task_t *task, const job_t *job, const device_t *device, finding_t *finding)
{
    sql_t first_failure = sql_new(&task->arena);
    uint64_t failed = 0; /* its place, from 1 */

    for (size_t part = 0; part < FILTER_PARTS; part++) {
        const sql_t test = filter_part_sql(&task->arena, job->audience.filter, part, job->due_at);

        if (!sql_is_empty(&test)) {
            sql_add(&first_failure, SQL(" WHEN (?) IS NOT TRUE THEN ?", &test, part + 1));
        }
    }
    if (!sql_is_empty(&first_failure) &&
        !db_select_number(task, &failed,
                          SQL("SELECT CASE ? ELSE 0 END FROM devices d WHERE d.device_id = ?",
                              &first_failure, device->id))) {
        return false;
    }
    if (failed != 0) {
        finding->note.reason = REASON_FILTERED;
        finding->filter = shape_field(&filter_shape, failed - 1)->name;
    }
    return true;
}

bool explain_absence(task_t *task, const job_t *job, const evidence_t *evidence,
                     const device_t *device, finding_t *finding)
{
    finding->basis = BASIS_CURRENT_DATA;
    finding->note = (note_t){.reason = REASON_CHANGED};
    if (!check_membership(task, job, evidence, finding) ||
        (finding->note.reason == REASON_CHANGED && device != nullptr &&
         !check_filter(task, job, device, finding))) {
        return false;
    }
    if (finding->note.reason != REASON_CHANGED) {
        return true;
    }

    if (device == nullptr) {
        finding->note.reason = REASON_NO_DEVICE;
    } else if (evidence->unreached) {
        finding->note.reason = REASON_QUEUED;
        finding->not_before = evidence->due_at;
    } else if (began_before(job, evidence, device->owned_at)) {
        finding->note.reason = REASON_BOUND_LATER;
        finding->time = device->owned_at;
    }
    return true;
}
