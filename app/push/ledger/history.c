#include "push/ledger/history.h"

#include "base/emit.h"
#include "push/job/subject.h"

const shape_t history_shape = {
    .name = "UserPush",
    .parts = {(const field_t[]){
        {FIELD_NAMED("id", ID)},
        {FIELD_NAMED("created_at", TIME)},
        {FIELD_NAMED("category", TEXT)},
        {FIELD_NAMED("message", JSON)},
        {FIELD_NAMED("outcomes", OBJECT), .flags = FIELD_LIST, .shape = &finding_shape},
        {0},
    }},
};

/* What is sorted is bounded by the user's sources and by how long jobs are kept. */
static bool find_candidates(task_t *task, uint64_t user, size_t limit, job_place_t before,
                            rows_t *rows)
{
    static const char *const relations[] = {"follows", "members", "subscriptions"};
    sql_t rest = sql_new(&task->arena);
    sql_t all = sql_new(&task->arena);

    sql_add(&rest, SQL("(p.created_at < ? OR (p.created_at = ? AND p.job_id < ?)) "
                       "ORDER BY p.created_at DESC, p.job_id DESC LIMIT ?",
                       before.created_at, before.created_at, before.id, limit));
    sql_add(&all, SQL("(SELECT p.job_id, p.created_at FROM push_subjects p "
                      "WHERE p.subject = ? AND p.kind = ? AND ?) UNION "
                      "(SELECT p.job_id, p.created_at FROM push_subjects p "
                      "WHERE p.subject = 0 AND p.kind = ? AND ?)",
                      user, SUBJECT_OWNER, &rest, SUBJECT_SOURCE, &rest));
    for (size_t i = 0; i < COUNT_OF(relations); i++) {
        sql_add(&all, SQL(" UNION (SELECT p.job_id, p.created_at FROM ? s STRAIGHT_JOIN "
                          "push_subjects p ON p.subject = s.target AND p.kind = ? "
                          "WHERE s.actor = ? AND ?)",
                          sql_raw(relations[i]), SUBJECT_SOURCE, user, &rest));
    }
    return db_select(task, rows,
                     SQL("? ORDER BY created_at DESC, job_id DESC LIMIT ?", &all, limit));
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

static bool emit_job(task_t *task, buf_t *out, const job_t *job, uint64_t user)
{
    findings_t findings;

    if (!trace_user(task, job, user, &findings)) {
        return false;
    }
    if (concerns(job, findings)) {
        emit_open(out, NULL, '{');
        emit_id(out, "id", job->id);
        emit_time(out, "created_at", job->created_at);
        emit_str(out, "category", job->category);
        emit_raw(out, "message", job->message);
        findings_emit(out, "outcomes", findings);
        emit_close(out, '}');
    }
    return true;
}

bool history_emit(task_t *task, buf_t *out, const char *key, uint64_t user, size_t limit,
                  job_place_t *place)
{
    ids_t ids = {0};
    rows_t rows;
    jobs_t jobs;

    if (!find_candidates(task, user, limit, *place, &rows)) {
        return false;
    }
    for (size_t i = 0; i < rows.count; i++) {
        *place = (job_place_t){cell_i64(rows_at(&rows, i)[1]), cell_u64(rows_at(&rows, i)[0])};
        ids_add(&task->arena, &ids, place->id);
    }
    if (rows.count < limit) {
        *place = (job_place_t){0};
    }

    bool ok = job_load_in_order(task, ids, &jobs);

    emit_open(out, key, '[');
    for (size_t i = 0; ok && i < jobs.count; i++) {
        ok = emit_job(task, out, &jobs.at[i], user);
    }
    emit_close(out, ']');
    return ok;
}
