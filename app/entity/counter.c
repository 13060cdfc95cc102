#include "entity/counter.h"

void counter_add(task_t *task, const counter_t *counter, ids_t ids, int64_t step)
{
    ids_t rows = ids_copy(&task->arena, ids);

    ids_sort_unique(&rows);

    int64_t *times = ARENA_NEW(&task->arena, int64_t, rows.count);

    for (size_t i = 0; i < ids.count; i++) {
        times[ids_find(rows, ids.at[i])]++;
    }

    /* One statement for all rows that change by the same amount. */
    for (size_t first = 0; first < rows.count; first++) {
        const int64_t amount = times[first];
        ids_t alike = {};

        for (size_t i = first; amount > 0 && i < rows.count; i++) {
            if (times[i] == amount) {
                ids_add(&task->arena, &alike, rows.at[i]);
                times[i] = 0;
            }
        }
        if (alike.count > 0) {
            db_queue(task,
                     SQL("UPDATE ? SET ? = ? + ? WHERE id IN (?)", sql_raw(counter->entity->table),
                         sql_raw(counter->column), sql_raw(counter->column), amount * step, alike));
        }
        entity_outdate(task, counter->entity, rows.at[first]);
    }
}
