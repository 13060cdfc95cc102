#include "push/audience/saved.h"

#include "store/db.h"

bool audience_save(task_t *task, saved_audience_t *saved)
{
    saved->updated_at = clock_now();
    return db_exec(task, nullptr,
                   SQL("INSERT INTO push_audiences (name, updated_at, definition) VALUES (?, ?, ?) "
                       "ON DUPLICATE KEY UPDATE updated_at = VALUES(updated_at), "
                       "definition = VALUES(definition)",
                       saved->name, saved->updated_at, saved->definition));
}

bool audience_load(task_t *task, str_t name, saved_audience_t *saved)
{
    rows_t rows;

    if (!db_select(task, &rows,
                   SQL("SELECT definition, updated_at FROM push_audiences WHERE name = ?", name))) {
        return false;
    }
    if (rows.count == 0) {
        return FAIL(task, PROBLEM_NOT_FOUND, "no audience is saved under this name");
    }
    *saved = (saved_audience_t){name, rows.cells[0], cell_i64(rows.cells[1])};
    return true;
}

bool audience_list(task_t *task, str_t after, saved_audience_t *saved, size_t *count)
{
    rows_t rows;
    const bool ok = db_select(
        task, &rows,
        SQL("SELECT name, updated_at FROM push_audiences WHERE name > ? ORDER BY name LIMIT ?",
            after, *count));

    for (*count = 0; *count < rows.count; ++*count) {
        const str_t *row = rows_at(&rows, *count);

        saved[*count] = (saved_audience_t){.name = row[0], .updated_at = cell_i64(row[1])};
    }
    return ok;
}

bool audience_delete(task_t *task, str_t name)
{
    return db_exec(task, nullptr, SQL("DELETE FROM push_audiences WHERE name = ?", name));
}
