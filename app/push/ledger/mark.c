#include "push/ledger/mark.h"

typedef struct {
    uint64_t job;
    mark_kind_t kind;
    const roster_entry_t *entries;
    size_t count;
} marks_t;

static bool insert(task_t *task, void *arg)
{
    const marks_t *marks = arg;
    const char *column = marks->kind == MARK_OPENED ? "opened" : "delivered";
    const usec_t now = clock_now();
    sql_t rows = sql_new(&task->arena);
    progresses_t locked;
    uint64_t added = 0;

    for (size_t i = 0; i < marks->count; i++) {
        sql_join(&rows, ",",
                 SQL("(?,?,?,?,?)", marks->job, marks->entries[i].owner, marks->entries[i].tag,
                     marks->kind, now));
    }
    if (!job_lock(task, IDS_ONE(marks->job), &locked) ||
        (locked.count > 0 &&
         !db_exec(
             task, &added,
             SQL("INSERT IGNORE INTO push_marks (job_id, owner, tag, kind, marked_at) VALUES ?",
                 &rows)))) {
        return false;
    }
    db_queue(task, SQL("UPDATE push_jobs SET ? = ? + ? WHERE id = ?", sql_raw(column),
                       sql_raw(column), added, marks->job));
    return true;
}

bool mark_add(task_t *task, uint64_t job, mark_kind_t kind, const roster_entry_t *entries,
              size_t count)
{
    return count == 0 || txn_run(task, insert, &(marks_t){job, kind, entries, count});
}

static void take_mark(void *arg, const str_t *cells, size_t)
{
    const findings_t *findings = arg;

    for (size_t i = 0; i < findings->count; i++) {
        finding_t *finding = &findings->at[i];

        if (finding->entry.owner == cell_u64(cells[0]) &&
            finding->entry.tag == cell_u64(cells[1])) {
            *(cell_u64(cells[2]) == MARK_OPENED ? &finding->opened_at : &finding->delivered_at) =
                cell_i64(cells[3]);
        }
    }
}

bool mark_fill_in(task_t *task, uint64_t job, findings_t findings)
{
    ids_t owners = {};

    for (size_t i = 0; i < findings.count; i++) {
        ids_add(&task->arena, &owners, findings.at[i].entry.owner);
    }
    ids_sort_unique(&owners);
    return db_scan(task, take_mark, &findings,
                   SQL("SELECT owner, tag, kind, marked_at FROM push_marks "
                       "WHERE job_id = ? AND owner IN (?)",
                       job, owners));
}
