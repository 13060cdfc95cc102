#include "import/import.h"

#include <inttypes.h>
#include <libgen.h>

#include "base/emit.h"
#include "import/progress.h"
#include "import/row.h"
#include "import/source.h"

/* A batch is one transaction, which must stay small on every engine. */
#define BATCH_BYTES MIB

_Static_assert(BATCH_BYTES + RECORD_MAX_SIZE < SOURCE_AHEAD, "a batch must fit the window");

enum {
    BATCH_RECORDS = 1000
};

typedef struct {
    const import_options_t *options;
    source_t source;
    header_t header;
    record_parser_t *parser;
    record_t record; /* the one in hand */
    progress_t progress;
    import_counts_t *counts;
} importer_t;

typedef struct {
    uint64_t line;
    row_fault_t fault; /* from reading it; if there is none, it has the next of the batch's rows */
} entry_t;

typedef struct {
    entry_t entries[BATCH_RECORDS];
    size_t entry_count;
    char *rows;
    row_fault_t faults[BATCH_RECORDS]; /* from writing the rows */
    size_t row_count;
} batch_t;

static bool is_data(const importer_t *importer)
{
    const record_t *record = &importer->record;

    return record->line > importer->header.row.line &&
           (record->broken != NULL ||
            (record->filled > 0 && !header_is_repeated(&importer->header, record)));
}

static void add_record(arena_t *arena, const importer_t *importer, batch_t *batch)
{
    const size_t size = importer->options->kind->shape->size;
    void *row = memset(batch->rows + batch->row_count * size, 0, size);
    entry_t *entry = &batch->entries[batch->entry_count++];

    entry->line = importer->record.line;
    entry->fault = row_read(arena, importer->options, &importer->header, &importer->record, row);
    batch->row_count += entry->fault.reason == NULL;
}

static void read_batch(arena_t *arena, importer_t *importer, batch_t *batch)
{
    str_t *text = &importer->source.text;
    const size_t size_before = text->len;

    batch->rows = arena_alloc(arena, BATCH_RECORDS * importer->options->kind->shape->size);
    while (text->len > 0 && batch->entry_count < BATCH_RECORDS &&
           size_before - text->len < BATCH_BYTES) {
        record_take(importer->parser, arena, text, &importer->record);
        if (is_data(importer)) {
            add_record(arena, importer, batch);
        }
    }
}

static void report_fault(importer_t *importer, uint64_t line, row_fault_t fault)
{
    const header_t *header = &importer->header;
    str_t heading = str_from(fault.column);

    for (size_t i = 0; fault.column != NULL && i < header->count; i++) {
        if (strcmp(fault.column, header->columns[i].field->name) == 0) {
            heading = header->columns[i].heading;
        }
    }

    progress_clear(&importer->progress);
    fprintf(stderr, "%s: line %" PRIu64 "%s%.*s: %s\n", importer->source.path, line,
            heading.len > 0 ? ", column " : "", STR_ARG(heading), fault.reason);
}

static void count_batch(importer_t *importer, const batch_t *batch)
{
    const row_fault_t *next_written = batch->faults;

    for (size_t i = 0; i < batch->entry_count; i++) {
        const entry_t *entry = &batch->entries[i];
        const row_fault_t fault = entry->fault.reason != NULL ? entry->fault : *next_written++;

        if (fault.reason != NULL) {
            report_fault(importer, entry->line, fault);
            importer->counts->bad++;
        } else {
            importer->counts->loaded++;
        }
    }
}

static bool load_batch(task_t *task, importer_t *importer)
{
    batch_t *batch = ARENA_NEW(&task->arena, batch_t, 1);

    read_batch(&task->arena, importer, batch);
    if (batch->row_count > 0 &&
        !importer->options->kind->put(task, batch->rows, batch->row_count, batch->faults)) {
        return FAIL(task, PROBLEM_UNAVAILABLE,
                    "%s: stopped at line %" PRIu64 ", and it is safe to run again: %s",
                    importer->source.path, batch->entries[0].line, task->problem.detail);
    }

    count_batch(importer, batch);
    progress_show(&importer->progress, source_share_taken(&importer->source),
                  importer->counts->loaded);
    return source_fill(task, &importer->source);
}

/* A misspelled optional column would otherwise be lost without a word. */
static void report_unused_columns(arena_t *arena, const importer_t *importer)
{
    const header_t *header = &importer->header;
    buf_t names = {.arena = arena};

    for (size_t cell = 0; cell < header->row.filled; cell++) {
        if (header->row.cells[cell].len > 0 && !header_uses_cell(header, cell)) {
            emit_str(&names, NULL, header->row.cells[cell]);
        }
    }
    if (names.len > 0) {
        fprintf(stderr, "%s: these columns are not loaded, unless --map names them: %s\n",
                importer->source.path, buf_text(&names));
    }
}

bool import_file(task_t *task, const import_options_t *options, const char *path,
                 import_counts_t *counts)
{
    importer_t *importer = ARENA_NEW(&task->arena, importer_t, 1);
    task_t batch_task = {.work = task->work};
    bool ok = true;

    importer->options = options;
    importer->counts = counts;
    if (!source_open(task, path, &importer->source) ||
        !header_find(task, options, importer->source.text, &importer->header)) {
        return false;
    }

    importer->header.folder = dirname(arena_copy(&task->arena, path, strlen(path) + 1));
    report_unused_columns(&task->arena, importer);
    importer->parser = record_parser_new(&task->arena, importer->header.separator);
    while (ok && importer->source.text.len > 0) {
        task_reset(&batch_task);
        ok = load_batch(&batch_task, importer);
    }

    progress_clear(&importer->progress);
    task->problem = batch_task.problem;
    task_free(&batch_task);
    return ok;
}
