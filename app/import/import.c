#include "import/import.h"

#include <inttypes.h>
#include <libgen.h>

#include "base/emit.h"
#include "import/replay.h"
#include "import/row.h"
#include "import/source.h"

constexpr size_t BATCH_BYTES = MIB;

static_assert(BATCH_BYTES + RECORD_MAX_SIZE < SOURCE_AHEAD, "a batch must fit the window");

typedef struct {
    const import_options_t *options;
    source_t source;
    header_t header;
    record_parser_t *parser;
    record_t record; /* the one in hand */
    origin_t origin;
    import_tally_t *tally;
    replay_t *replay; /* Null if rows are written as they are read */
} importer_t;

typedef struct {
    uint64_t line;
    row_fault_t fault; /* from reading it; if there is none, it has the next of the batch's rows */
} entry_t;

typedef struct {
    entry_t entries[IMPORT_BATCH_ROWS];
    size_t entry_count;
    char *rows;
    row_fault_t faults[IMPORT_BATCH_ROWS]; /* from writing the rows */
    size_t row_count;
} batch_t;

static bool is_data(const importer_t *importer)
{
    const record_t *record = &importer->record;

    return record->line > importer->header.row.line &&
           (record->broken != nullptr ||
            (record->filled > 0 && !header_is_repeated(&importer->header, record)));
}

static void add_record(arena_t *arena, const importer_t *importer, batch_t *batch)
{
    const size_t size = importer->options->kind->shape->size;
    void *row = memset(batch->rows + batch->row_count * size, 0, size);
    entry_t *entry = &batch->entries[batch->entry_count++];

    entry->line = importer->record.line;
    entry->fault = row_read(arena, importer->options, &importer->header, &importer->record, row);
    batch->row_count += entry->fault.reason == nullptr;
}

static void read_batch(arena_t *arena, importer_t *importer, batch_t *batch)
{
    str_t *text = &importer->source.text;
    const size_t size_before = text->len;

    batch->rows = arena_alloc(arena, IMPORT_BATCH_ROWS * importer->options->kind->shape->size);
    while (text->len > 0 && batch->entry_count < IMPORT_BATCH_ROWS &&
           size_before - text->len < BATCH_BYTES) {
        record_take(importer->parser, arena, text, &importer->record);
        if (is_data(importer)) {
            add_record(arena, importer, batch);
        }
    }
}

static bool write_batch(task_t *task, importer_t *importer, batch_t *batch)
{
    const row_fault_t *next_written = batch->faults;

    if (batch->row_count > 0 &&
        !importer->options->kind->put(task, batch->rows, batch->row_count, batch->faults)) {
        return FAIL(task, PROBLEM_UNAVAILABLE,
                    "%s: stopped at line %" PRIu64 ", and it is safe to run again: %s",
                    importer->source.path, batch->entries[0].line, task->problem.detail);
    }
    for (const entry_t *entry = batch->entries; entry < batch->entries + batch->entry_count;
         entry++) {
        import_tally_row(importer->tally, &importer->origin, entry->line,
                         entry->fault.reason != nullptr ? entry->fault : *next_written++);
    }
    return true;
}

static bool gather_batch(task_t *task, importer_t *importer, const batch_t *batch)
{
    const char *row = batch->rows;
    bool ok = true;

    for (size_t i = 0; ok && i < batch->entry_count; i++) {
        const entry_t *entry = &batch->entries[i];

        if (entry->fault.reason != nullptr) {
            import_tally_row(importer->tally, &importer->origin, entry->line, entry->fault);
        } else {
            ok = replay_add(task, importer->replay, entry->line, row);
            row += importer->options->kind->shape->size;
        }
    }
    return ok;
}

static bool load_batch(task_t *task, importer_t *importer)
{
    batch_t *batch = ARENA_NEW(&task->arena, batch_t, 1);
    import_tally_t *tally = importer->tally;

    read_batch(&task->arena, importer, batch);
    if (!(importer->replay != nullptr ? gather_batch(task, importer, batch)
                                      : write_batch(task, importer, batch))) {
        return false;
    }
    progress_show(&tally->progress, source_share_taken(&importer->source), tally->loaded);
    return source_fill(task, &importer->source);
}

/* A misspelled optional column would otherwise be lost without a word. */
static void report_unused_columns(arena_t *arena, const importer_t *importer)
{
    const header_t *header = &importer->header;
    buf_t names = {.arena = arena};

    for (size_t cell = 0; cell < header->row.filled; cell++) {
        if (header->row.cells[cell].len > 0 && !header_uses_cell(header, cell)) {
            emit_str(&names, nullptr, header->row.cells[cell]);
        }
    }
    if (names.len > 0) {
        fprintf(stderr, "%s: these columns are not loaded, unless --map names them: %s\n",
                importer->source.path, buf_text(&names));
    }
}

static bool open_file(task_t *task, importer_t *importer, const char *path)
{
    header_t *header = &importer->header;

    if (!source_open(task, path, &importer->source) ||
        !header_find(task, importer->options, importer->source.text, header)) {
        return false;
    }

    header->folder = dirname(arena_copy(&task->arena, path, strlen(path) + 1));
    report_unused_columns(&task->arena, importer);
    importer->parser = record_parser_new(&task->arena, header->separator);
    importer->origin.path = path;
    for (size_t i = 0; i < header->count; i++) {
        importer->origin.headings[i] = header->columns[i].heading;
    }
    if (importer->replay != nullptr) {
        replay_begin_file(importer->replay, &importer->origin);
    }
    return true;
}

/* PROBLEM_INVALID_FIELD means that the file is at fault, and its detail goes on from its name. */
static bool load_file(task_t *task, importer_t *importer, const char *path)
{
    task_t file_task = {.work = task->work};
    task_t batch_task = {.work = task->work};
    const bool opened = open_file(&file_task, importer, path);
    bool ok = opened;

    while (ok && importer->source.text.len > 0) {
        task_reset(&batch_task);
        ok = load_batch(&batch_task, importer);
    }

    progress_clear(&importer->tally->progress);
    task->problem = opened ? batch_task.problem : file_task.problem;
    task_free(&batch_task);
    task_free(&file_task);
    return ok;
}

bool import_files(task_t *task, const import_options_t *options, char *const *paths, size_t count,
                  import_counts_t *counts)
{
    importer_t *importer = ARENA_NEW(&task->arena, importer_t, 1);
    import_tally_t tally = {.shape = options->kind->shape};
    replay_t *replay = nullptr;
    bool ok = options->kind->ordered_by == nullptr ||
              (replay = replay_open(task, options->kind)) != nullptr;

    for (size_t i = 0; ok && i < count; i++) {
        *importer = (importer_t){.options = options, .tally = &tally, .replay = replay};
        ok = load_file(task, importer, paths[i]);
        if (!ok && task->problem.kind == PROBLEM_INVALID_FIELD) {
            fprintf(stderr, "%s: %s\n", paths[i], task->problem.detail);
            counts->bad_files++;
            ok = task_excuse(task, PROBLEM_INVALID_FIELD);
        }
    }
    ok = ok && (replay == nullptr || replay_run(task, replay, &tally));

    progress_clear(&tally.progress);
    counts->loaded = tally.loaded;
    counts->bad_rows = tally.bad;
    return ok;
}
