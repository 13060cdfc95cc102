#include "push/backlog.h"

#include "push/job/job.h"

static_assert((int)PUSH_BACKLOG_LANES == (int)LANES, "one for each lane");

bool push_backlog(task_t *task, push_backlog_t lanes[PUSH_BACKLOG_LANES])
{
    const usec_t now = clock_now();
    rows_t rows;
    const bool ok = db_select(task, &rows,
                              SQL("SELECT lane, SUM(size), MIN(due_at) FROM push_slices "
                                  "FORCE INDEX (by_due) WHERE lane IN (?) AND due_at <= ? "
                                  "AND provider = '' GROUP BY lane",
                                  ids_below(&task->arena, LANES), now));

    for (size_t lane = 0; lane < LANES; lane++) {
        lanes[lane] = (push_backlog_t){.lane = lane_names[lane]};
    }
    for (size_t i = 0; i < rows.count; i++) {
        const str_t *row = rows_at(&rows, i);
        push_backlog_t *lane = &lanes[cell_u64(row[0])];

        lane->depth = cell_i64(row[1]);
        lane->age = now - cell_i64(row[2]);
    }
    return ok;
}
