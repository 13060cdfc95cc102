#include "export/export.h"

#include <csv.h>
#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "import/escape.h"
#include "import/options.h"
#include "import/progress.h"
#include "store/db.h"
#include "store/route.h"

/* Without it, Excel does not take a file for UTF-8. */
#define BYTE_ORDER_MARK "\ufeff"

/* A row of a page starts with these, and its columns follow. */
enum {
    CELL_KEY,
    CELL_SECOND_KEY,
    CELL_WANTED,
    CELL_FIRST_COLUMN,
};

constexpr int PAGE_ROWS = 5000;

typedef struct {
    const export_kind_t *kind;
    column_kind_t column_kinds[IMPORT_MAX_FIELDS];
    FILE *out;
    int error; /* of the first write that failed */
    export_counts_t counts;
    buf_t last_key; /* of the last row that was met; empty before the first */
    uint64_t last_second_key;
    buf_t text; /* these three hold the cell and the row in hand */
    buf_t escaped;
    buf_t line;
} exporter_t;

static bool cannot_write(task_t *task, int error)
{
    return FAIL(task, PROBLEM_UNAVAILABLE, "cannot write the export: %s", strerror(error));
}

static void add_cell(buf_t *line, buf_t *cell)
{
    const size_t most = 2 * cell->len + 2;

    if (strpbrk(buf_text(cell), ",;\t\n\"") != nullptr) {
        line->len += csv_write(buf_reserve(line, most), most, cell->ptr, cell->len);
    } else {
        buf_add(line, buf_str(cell));
    }
    buf_add_char(line, ',');
}

/* Returns whether the cell is escaped. */
static bool add_column(exporter_t *exporter, size_t index, str_t value)
{
    const export_column_t *column = &exporter->kind->columns[index];
    buf_t *text = &exporter->text;

    text->len = 0;
    if (value.ptr != nullptr) {
        (column->format != nullptr ? column->format : buf_add)(text, value);
    }

    const str_t cell = {buf_text(text), text->len};
    const bool escaped =
        cell.len > 0 ? escape_is_needed(exporter->column_kinds[index], cell) : column->shows_empty;

    if (escaped) {
        exporter->escaped.len = 0;
        escape_add(&exporter->escaped, cell);
    }
    add_cell(&exporter->line, escaped ? &exporter->escaped : text);
    return escaped;
}

static void end_line(exporter_t *exporter, const char *last_cell)
{
    buf_t *line = &exporter->line;

    buf_add_text(line, last_cell);
    buf_add_text(line, "\r\n");
    if (exporter->error == 0 && fwrite(line->ptr, 1, line->len, exporter->out) != line->len) {
        exporter->error = errno;
    }
    line->len = 0;
}

static void on_row(void *arg, const str_t *cells, size_t count)
{
    exporter_t *exporter = arg;
    bool escaped = false;

    exporter->last_key.len = 0;
    buf_add(&exporter->last_key, cells[CELL_KEY]);
    exporter->last_second_key = cell_u64(cells[CELL_SECOND_KEY]);
    if (cell_u64(cells[CELL_WANTED]) == 0) {
        exporter->counts.left_out++;
        return;
    }

    for (size_t i = CELL_FIRST_COLUMN; i < count; i++) {
        escaped |= add_column(exporter, i - CELL_FIRST_COLUMN, cells[i]);
    }
    end_line(exporter, escaped ? "1" : "0");
    exporter->counts.written++;
}

static void write_header(exporter_t *exporter)
{
    const export_column_t *columns = exporter->kind->columns;

    buf_add_text(&exporter->line, BYTE_ORDER_MARK);
    for (size_t i = 0; columns[i].heading != nullptr; i++) {
        exporter->column_kinds[i] = column_kind(columns[i].heading);
        buf_printf(&exporter->line, "%s,", columns[i].heading);
    }
    end_line(exporter, ESCAPE_COLUMN);
}

static sql_t next_page(arena_t *arena, const exporter_t *exporter)
{
    const export_kind_t *kind = exporter->kind;
    const str_t last_key = buf_str(&exporter->last_key);
    const sql_arg_t last =
        kind->key_is_text ? sql_bytes(last_key) : sql_unsigned(cell_u64(last_key));
    const sql_arg_t key = sql_raw(kind->key[0]);
    const sql_arg_t second = sql_raw(kind->key[1] != nullptr ? kind->key[1] : "NULL");
    sql_t page = sql_new(arena);

    sql_add(&page, SQL("SELECT ?, ?, ?", key, second, sql_raw(kind->wanted)));
    for (const export_column_t *column = kind->columns; column->heading != nullptr; column++) {
        sql_add(&page, SQL(", ?", sql_raw(column->value)));
    }
    sql_add(&page, SQL(" FROM ? WHERE ? > ?", sql_raw(kind->tables), key, last));
    if (kind->key[1] != nullptr) {
        sql_add(&page, SQL(" OR (? = ? AND ? > ?) ORDER BY ?, ?", key, last, second,
                           exporter->last_second_key, key, second));
    } else {
        sql_add(&page, SQL(" ORDER BY ?", key));
    }
    sql_add(&page, SQL(" LIMIT ?", PAGE_ROWS));
    return page;
}

static uint64_t rows_met(const exporter_t *exporter)
{
    return exporter->counts.written + exporter->counts.left_out;
}

static bool write_pages(task_t *task, exporter_t *exporter)
{
    const usec_t began = clock_steady();
    const bool shows_progress = !isatty(fileno(exporter->out));
    task_t page_task = {.work = task->work};
    progress_t progress = {};
    bool ok = true;

    for (uint64_t asked = 0; ok && rows_met(exporter) == asked; asked += PAGE_ROWS) {
        task_reset(&page_task);
        page_task.route = route_for_analytics(began);

        const sql_t page = next_page(&page_task.arena, exporter);

        ok = db_scan(&page_task, on_row, exporter, SQL("?", &page)) &&
             (exporter->error == 0 || cannot_write(&page_task, exporter->error));
        if (shows_progress) {
            progress_show(&progress, -1, exporter->counts.written);
        }
    }

    progress_clear(&progress);
    task->problem = page_task.problem;
    task_free(&page_task);
    return ok;
}

bool export_write(task_t *task, const export_kind_t *kind, FILE *out, export_counts_t *counts)
{
    const buf_t empty = {.arena = &task->arena};
    exporter_t exporter = {.kind = kind,
                           .out = out,
                           .last_key = empty,
                           .text = empty,
                           .escaped = empty,
                           .line = empty};

    write_header(&exporter);

    const bool ok = write_pages(task, &exporter) && (fflush(out) == 0 || cannot_write(task, errno));

    *counts = exporter.counts;
    return ok;
}

bool export_save(task_t *task, const export_kind_t *kind, const char *path, export_counts_t *counts)
{
    char *draft = (char *)str_printf(&task->arena, "%s.partial-XXXXXX", path).ptr;
    struct stat existing;

    if (lstat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        return FAIL(task, PROBLEM_CONFLICT, "%s exists, and is no plain file", path);
    }

    const int fd = mkstemp(draft);
    FILE *out = fd >= 0 ? fdopen(fd, "w") : nullptr;

    if (out == nullptr) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "cannot create %s: %s", path, strerror(errno));
    }

    const bool ok = export_write(task, kind, out, counts) &&
                    ((fsync(fd) == 0 && rename(draft, path) == 0) || cannot_write(task, errno));

    fclose(out);
    if (!ok) {
        unlink(draft);
    }
    return ok;
}
