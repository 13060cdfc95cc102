#include "push/job/subject.h"

constexpr int SHORT_LIST = 100;

static void add_key(arena_t *arena, ids_t *keys, uint64_t subject, subject_kind_t kind)
{
    ids_add(arena, keys, subject);
    ids_add(arena, keys, kind);
}

ids_t subject_keys(arena_t *arena, const job_t *job, uint64_t cause)
{
    const audience_t *audience = &job->audience;
    ids_t keys = {};

    if (audience->kind == AUDIENCE_TOKENS) {
        return keys;
    }
    if (!audience_is_list(audience) || audience->listed > SHORT_LIST) {
        add_key(arena, &keys, audience->source, SUBJECT_SOURCE);
    } else {
        for (size_t i = 0; i < audience->listed; i++) {
            if (i == 0 || audience->entries[i].owner != audience->entries[i - 1].owner) {
                add_key(arena, &keys, audience->entries[i].owner, SUBJECT_OWNER);
            }
        }
    }
    if (audience->also_group != 0) {
        add_key(arena, &keys, audience->also_group, SUBJECT_SOURCE);
    }
    if (cause != 0) {
        add_key(arena, &keys, cause, SUBJECT_CAUSE);
    }
    if (audience->actor != 0 && audience->actor != audience->source) {
        add_key(arena, &keys, audience->actor, SUBJECT_ACTOR);
    }
    return keys;
}

void subject_add_rows(sql_t *rows, uint64_t job, usec_t created_at, ids_t keys)
{
    for (size_t i = 0; i + 1 < keys.count; i += 2) {
        sql_join(rows, ",", SQL("(?,?,?,?)", keys.at[i], keys.at[i + 1], created_at, job));
    }
}

void subject_add_conditions(sql_t *any, uint64_t job, usec_t created_at, ids_t keys)
{
    for (size_t i = 0; i + 1 < keys.count; i += 2) {
        sql_join(any, " OR ",
                 SQL("(subject = ? AND kind = ? AND created_at = ? AND job_id = ?)", keys.at[i],
                     keys.at[i + 1], created_at, job));
    }
}

bool subject_find_causes(task_t *task, ids_t causes, ids_t *known)
{
    return db_select_ids(task, known,
                         SQL("SELECT subject FROM push_subjects WHERE subject IN (?) AND kind = ? "
                             "ORDER BY subject",
                             causes, SUBJECT_CAUSE));
}

bool subject_find_unfinished(task_t *task, ids_t causes, ids_t *jobs)
{
    const bool ok = db_select_ids(
        task, jobs,
        SQL("SELECT j.id FROM push_subjects s STRAIGHT_JOIN push_jobs j ON j.id = s.job_id "
            "WHERE s.subject IN (?) AND s.kind = ? AND j.finished_at = 0",
            causes, SUBJECT_CAUSE));

    ids_sort_unique(jobs);
    return ok;
}
