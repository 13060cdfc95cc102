#include "push/ledger/history.h"

#include "base/emit.h"
#include "entity/timeline_many.h"
#include "push/job/subject.h"
#include "push/ledger/trace.h"

const shape_t history_shape = {
    .name = "UserPush",
    .parts = {(const field_t[]){
        {FIELD_NAMED("id", ID)},
        {FIELD_NAMED("created_at", TIME)},
        {FIELD_NAMED("category", TEXT)},
        {FIELD_NAMED("message", JSON)},
        {FIELD_NAMED("outcomes", OBJECT), .flags = FIELD_LIST, .shape = &finding_shape},
        {},
    }},
};

static timeline_t timeline_of(arena_t *arena, subject_kind_t kind)
{
    return (timeline_t){.table = "push_subjects",
                        .index = "PRIMARY",
                        .owner = "subject",
                        .time = "created_at",
                        .id = "job_id",
                        .only = str_printf(arena, " AND kind = %u", (unsigned)kind).ptr};
}

/* Every audience that the user is in. Source 0 stands for everyone, and for long lists. */
static bool find_sources(task_t *task, const sight_t *sight, ids_t *sources)
{
    const ids_t others[] = {sight->circle.following, sight->circle.groups, IDS_ONE(0)};

    if (!db_select_ids(
            task, sources,
            SQL("SELECT target FROM subscriptions WHERE actor = ?", sight->viewer.user))) {
        return false;
    }
    for (const ids_t *ids = others; ids < others + COUNT_OF(others); ids++) {
        for (size_t i = 0; i < ids->count; i++) {
            ids_add(&task->arena, sources, ids->at[i]);
        }
    }
    ids_sort(sources);
    return true;
}

static bool read_history(task_t *task, const list_t *list, const span_t *span, slice_t *slice)
{
    const timeline_t by_source = timeline_of(&task->arena, SUBJECT_SOURCE);
    const timeline_t by_owner = timeline_of(&task->arena, SUBJECT_OWNER);
    slice_t named;
    ids_t sources;

    if (!find_sources(task, list->sight, &sources)) {
        return false;
    }

    usec_t *firsts = ARENA_NEW(&task->arena, usec_t, sources.count);

    if (!timeline_probe(task, &by_source, sources, sources, span, firsts) ||
        !timeline_read_nearest(task, &by_source, sources, firsts, span, slice) ||
        !timeline_read(task, &by_owner, IDS_ONE(list->sight->viewer.user), span, &named)) {
        return false;
    }
    slice_absorb(slice, span, &named);
    return true;
}

static bool concerns(const job_t *job, findings_t findings)
{
    for (size_t i = 0; i < findings.count; i++) {
        const reason_t reason = findings.at[i].note.reason;

        if (reason_outcome(reason) != OUTCOME_NOT_IN_AUDIENCE ||
            (audience_is_list(&job->audience) && reason != REASON_NOT_LISTED)) {
            return true;
        }
    }
    return false;
}

static bool emit_job(task_t *task, buf_t *out, const job_t *job, const traced_user_t *user)
{
    findings_t findings;

    if (!trace_user(task, job, user, &findings)) {
        return false;
    }
    if (concerns(job, findings)) {
        emit_open(out, nullptr, '{');
        emit_id(out, "id", job->id);
        emit_time(out, "created_at", job->created_at);
        emit_str(out, "category", job->category);
        emit_raw(out, "message", job->message);
        findings_emit(out, "outcomes", findings);
        emit_close(out, '}');
    }
    return true;
}

static str_t *render_history(task_t *task, const sight_t *sight, ids_t ids)
{
    str_t *rows = ARENA_NEW(&task->arena, str_t, ids.count);
    traced_user_t user;
    jobs_t jobs;
    bool ok = job_load_all(task, ids, &jobs) && trace_load_user(task, sight->viewer.user, &user);

    for (size_t i = 0; ok && i < ids.count; i++) {
        const job_t *job = job_among(jobs, ids.at[i]);
        buf_t row = {.arena = &task->arena};

        ok = job == nullptr || emit_job(task, &row, job, &user);
        rows[i] = buf_str(&row);
    }
    return ok ? rows : nullptr;
}

void history_open(const sight_t *sight, list_t *list)
{
    *list =
        (list_t){.sight = sight, .read = read_history, .render = render_history, .costly = true};
}
