#include "push/ledger/ledger.h"

static bool read_parts(task_t *task, const sql_t *in_queue, const sql_t *in_ledger, parts_t *parts)
{
    slices_t slices;
    rows_t rows;

    if (!slice_select(task, &slices, SQL("?", in_queue)) ||
        !db_select(task, &rows,
                   SQL("SELECT roster, recorded_at FROM push_ledger WHERE ?", in_ledger))) {
        return false;
    }

    *parts = (parts_t){.at = ARENA_NEW(&task->arena, part_t, slices.count + rows.count)};
    for (size_t i = 0; i < slices.count; i++) {
        parts->at[parts->count++] = (part_t){.roster = slices.at[i].roster, .slice = &slices.at[i]};
    }
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);

        parts->at[parts->count++] = (part_t){.roster = row[0], .recorded_at = cell_i64(row[1])};
    }
    return true;
}

bool ledger_read_range(task_t *task, uint64_t job, uint64_t hi, parts_t *parts)
{
    sql_t range = sql_new(&task->arena);

    sql_add(&range, SQL("job_id = ? AND hi = ?", job, hi));
    return read_parts(task, &range, &range, parts);
}

static sql_t around(arena_t *arena, const char *table, const job_t *job, uint64_t owner)
{
    sql_t range = sql_new(arena);

    sql_add(&range, SQL("job_id = ?", job->id));

    /* A listed device keeps its place in the list when it changes hands. Lists are bounded. */
    if (job->audience.kind != AUDIENCE_DEVICES) {
        sql_add(&range, SQL(" AND hi = (SELECT MIN(hi) FROM ? WHERE job_id = ? AND hi >= ?)",
                            sql_raw(table), job->id, owner));
    }
    return range;
}

bool ledger_read_around(task_t *task, const job_t *job, uint64_t owner, parts_t *parts)
{
    const sql_t in_queue = around(&task->arena, "push_slices", job, owner);
    const sql_t in_ledger = around(&task->arena, "push_ledger", job, owner);

    return read_parts(task, &in_queue, &in_ledger, parts);
}

void ledger_add_row(sql_t *rows, const slice_t *slice, int64_t number, usec_t time, str_t roster)
{
    sql_join(rows, ",", SQL("(?,?,?,?,?)", slice->job, slice->hi, number, time, roster));
}

void ledger_write(task_t *task, const sql_t *rows)
{
    if (!sql_is_empty(rows)) {
        db_queue(task,
                 SQL("INSERT INTO push_ledger (job_id, hi, number, recorded_at, roster) VALUES ?",
                     rows));
    }
}
