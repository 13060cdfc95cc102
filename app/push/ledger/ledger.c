#include "push/ledger/ledger.h"

static void add_part(parts_t *parts, part_t part, uint64_t hi)
{
    parts->at[parts->count++] = part;
    parts->hi = hi != STRAY_RANGE ? MIN(parts->hi, hi) : parts->hi;
}

static bool read_parts(task_t *task, const sql_t *where, parts_t *parts)
{
    slices_t slices;
    rows_t rows;

    if (!slice_select(task, &slices, SQL("?", where)) ||
        !db_select(task, &rows,
                   SQL("SELECT roster, recorded_at, hi FROM push_ledger WHERE ?", where))) {
        return false;
    }

    *parts = (parts_t){.at = ARENA_NEW(&task->arena, part_t, slices.count + rows.count),
                       .hi = OWNER_END};
    for (size_t i = 0; i < slices.count; i++) {
        add_part(parts, (part_t){.roster = slices.at[i].roster, .slice = &slices.at[i]},
                 slices.at[i].hi);
    }
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);

        add_part(parts, (part_t){.roster = row[0], .recorded_at = cell_i64(row[1])},
                 cell_u64(row[2]));
    }
    return true;
}

bool ledger_read_range(task_t *task, uint64_t job, uint64_t hi, parts_t *parts)
{
    sql_t range = sql_new(&task->arena);

    sql_add(&range, SQL("job_id = ? AND hi IN (?, ?)", job, STRAY_RANGE, hi));
    return read_parts(task, &range, parts);
}

/* The ends are found first, so that the reads are by key. */
bool ledger_read_around(task_t *task, const job_t *job, uint64_t owner, parts_t *parts)
{
    sql_t range = sql_new(&task->arena);
    ids_t ends;

    sql_add(&range, SQL("job_id = ?", job->id));

    /* A listed device keeps its place in the list when it changes hands. Lists are bounded. */
    if (job->audience.kind != AUDIENCE_DEVICES) {
        if (!db_select_ids(task, &ends,
                           SQL("SELECT MIN(hi) FROM push_slices WHERE job_id = ? AND hi >= ? "
                               "UNION ALL "
                               "SELECT MIN(hi) FROM push_ledger WHERE job_id = ? AND hi >= ?",
                               job->id, owner, job->id, owner))) {
            return false;
        }
        sql_add(&range, SQL(" AND hi IN (?, ?)", STRAY_RANGE, ends));
    }
    return read_parts(task, &range, parts);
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
