#include "push/job/slice.h"

#define COLUMNS                                                                                 \
    "job_id, hi, number, lo, lane, stage, size, provider, reason, detail, attempts, ready_at, " \
    "expires_at, due_at, lease, step, roster"

void slice_keys_add(slice_keys_t *keys, const slice_t *slice)
{
    if (slice->hi == OWNER_END && slice->number == 0) {
        ids_add(keys->others.text.arena, &keys->whole_jobs, slice->job);
    } else {
        sql_join(
            &keys->others, " OR ",
            SQL("(job_id = ? AND hi = ? AND number = ?)", slice->job, slice->hi, slice->number));
    }
}

sql_t slice_keys_sql(const slice_keys_t *keys)
{
    sql_t any = sql_new(keys->others.text.arena);
    sql_t sql = sql_new(keys->others.text.arena);

    sql_add(&any, SQL("?", &keys->others));
    if (keys->whole_jobs.count > 0 || sql_is_empty(&any)) {
        sql_join(&any, " OR ",
                 SQL("(job_id IN (?) AND hi = ? AND number = 0)", keys->whole_jobs, OWNER_END));
    }
    sql_add(&sql, SQL("(?)", &any));
    return sql;
}

static slice_t read_row(const str_t *cell)
{
    slice_t slice = {.job = cell_u64(*cell++)};

    slice.hi = cell_u64(*cell++);
    slice.number = cell_i64(*cell++);
    slice.lo = cell_u64(*cell++);
    slice.lane = (lane_kind_t)cell_u64(*cell++);
    slice.stage = (stage_t)cell_u64(*cell++);
    slice.size = cell_u64(*cell++);
    slice.provider = *cell++;
    slice.reason = (reason_t)(cell_u64(*cell++) % REASON_COUNT);
    slice.detail = *cell++;
    slice.attempts = (uint32_t)cell_u64(*cell++);
    slice.ready_at = cell_i64(*cell++);
    slice.expires_at = cell_i64(*cell++);
    slice.due_at = cell_i64(*cell++);
    slice.lease = cell_u64(*cell++);
    slice.step = (uint32_t)cell_u64(*cell++);
    slice.roster = *cell;
    return slice;
}

bool slice_select(task_t *task, slices_t *slices, query_t condition)
{
    sql_t where = sql_new(&task->arena);
    rows_t rows;

    sql_add(&where, condition);
    if (!db_select(task, &rows,
                   SQL("SELECT " COLUMNS " FROM push_slices FORCE INDEX (PRIMARY) WHERE ? "
                       "ORDER BY job_id, hi, number",
                       &where))) {
        return false;
    }

    *slices = (slices_t){ARENA_NEW(&task->arena, slice_t, rows.count), rows.count};
    for (size_t i = 0; i < rows.count; i++) {
        slices->at[i] = read_row(rows_at(&rows, i));
    }
    return true;
}

void slice_add_row(sql_t *rows, const slice_t *slice)
{
    sql_join(rows, ",",
             SQL("(?,?,?,?,?,?,?,?,?,?,", slice->job, slice->hi, slice->number, slice->lo,
                 slice->lane, slice->stage, slice->size, slice->provider, slice->reason,
                 slice->detail));
    sql_add(rows, SQL("?,?,?,?,?,?,?)", slice->attempts, slice->ready_at, slice->expires_at,
                      slice->due_at, slice->lease, slice->step, slice->roster));
}

void slice_write(task_t *task, const sql_t *rows)
{
    if (!sql_is_empty(rows)) {
        db_queue(task, SQL("INSERT INTO push_slices (" COLUMNS ") VALUES ? ON DUPLICATE KEY UPDATE "
                           "lo = VALUES(lo), stage = VALUES(stage), size = VALUES(size), "
                           "reason = VALUES(reason), ready_at = VALUES(ready_at), "
                           "due_at = VALUES(due_at), lease = VALUES(lease), step = VALUES(step), "
                           "roster = VALUES(roster)",
                           rows));
    }
}
