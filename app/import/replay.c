#include "import/replay.h"

#include <endian.h>
#include <glib.h>

#include "base/encode.h"
#include "base/pack.h"
#include "import/sorter.h"

/* A row is sorted as a line: its time, file and line in hex, and then the whole in base64. */
constexpr size_t KEY_SIZE = 2 * sizeof(uint64_t[3]);

struct replay {
    arena_t *arena;
    const import_kind_t *kind;
    const field_t *time;
    sorter_t *sorter;
    buf_t origins; /* of origin_t */
    uint64_t count;
    buf_t packed; /* these two hold the row in hand */
    buf_t line;
};

typedef struct {
    task_t task;
    replay_t *replay;
    char *rows;
    size_t count;
    struct {
        const origin_t *origin;
        uint64_t line;
    } places[IMPORT_BATCH_ROWS];
    row_fault_t faults[IMPORT_BATCH_ROWS];
    bool ok;
} batch_t;

replay_t *replay_open(task_t *task, const import_kind_t *kind)
{
    arena_t *arena = &task->arena;
    const replay_t replay = {.arena = arena,
                             .kind = kind,
                             .time = shape_find(kind->shape, str_from(kind->ordered_by)),
                             .sorter = sorter_open(task),
                             .origins.arena = arena,
                             .packed.arena = arena,
                             .line.arena = arena};

    return replay.sorter != nullptr ? arena_copy(arena, &replay, sizeof(replay)) : nullptr;
}

void replay_begin_file(replay_t *replay, const origin_t *origin)
{
    origin_t kept = {.path = str_copy(replay->arena, str_from(origin->path)).ptr};

    for (size_t i = 0; i < IMPORT_MAX_FIELDS && origin->headings[i].len > 0; i++) {
        kept.headings[i] = str_copy(replay->arena, origin->headings[i]);
    }
    buf_add(&replay->origins, STR_OF(kept));
}

static void pack_value(buf_t *out, const value_t *value)
{
    pack_number(out, value->given);
    if (!value->given) {
        return;
    }

    pack_number(out, value->null);
    pack_number(out, value->id);
    pack_bytes(out, value->text);
    pack_number(out, value->count);
    for (size_t i = 0; i < value->count; i++) {
        pack_bytes(out, value->items[i].text);
    }
}

static void unpack_value(arena_t *arena, unpack_t *in, value_t *value)
{
    value->given = unpack_number(in) != 0;
    if (!value->given) {
        return;
    }

    value->null = unpack_number(in) != 0;
    value->id = unpack_number(in);
    value->text = unpack_bytes(in);
    value->count = unpack_number(in);
    value->items = ARENA_NEW(arena, value_t, value->count);
    for (size_t i = 0; i < value->count; i++) {
        value->items[i] = (value_t){.given = true, .text = unpack_bytes(in)};
    }
}

bool replay_add(task_t *task, replay_t *replay, uint64_t line, const void *row)
{
    const uint64_t file = replay->origins.len / sizeof(origin_t) - 1;
    const uint64_t key[] = {htobe64((uint64_t)field_value(replay->time, row)->time), htobe64(file),
                            htobe64(line)};
    const field_t *field = nullptr;

    replay->packed.len = 0;
    pack_number(&replay->packed, file);
    pack_number(&replay->packed, line);
    for (size_t i = 0; (field = shape_field(replay->kind->shape, i)) != nullptr; i++) {
        pack_value(&replay->packed, field_value(field, row));
    }

    replay->line.len = 0;
    encode_hex(&replay->line, STR_OF(key));
    encode_base64(&replay->line, buf_str(&replay->packed));
    buf_add_char(&replay->line, '\n');
    replay->count++;
    return sorter_add(task, replay->sorter, buf_str(&replay->line));
}

static void take_line(batch_t *batch, str_t line)
{
    const shape_t *shape = batch->replay->kind->shape;
    const origin_t *origins = (const origin_t *)batch->replay->origins.ptr;
    char *row = batch->rows + batch->count * shape->size;
    buf_t packed = {.arena = &batch->task.arena};
    const bool decoded = decode_base64(&packed, (str_t){line.ptr + KEY_SIZE, line.len - KEY_SIZE});
    unpack_t in = {.rest = buf_str(&packed)};
    const field_t *field = nullptr;

    batch->places[batch->count].origin = &origins[unpack_number(&in)];
    batch->places[batch->count++].line = unpack_number(&in);
    for (size_t i = 0; (field = shape_field(shape, i)) != nullptr; i++) {
        unpack_value(packed.arena, &in, (value_t *)(row + field->offset));
    }
    ENSURE(decoded && !in.broken);
}

/* Takes the next rows, none at the end, and prepares them. A thread can run it. */
static void *fill(void *arg)
{
    batch_t *batch = arg;
    task_t *task = &batch->task;
    const import_kind_t *kind = batch->replay->kind;
    str_t line;

    task_reset(task);
    batch->rows = arena_zeroed(&task->arena, IMPORT_BATCH_ROWS, kind->shape->size);
    batch->count = 0;
    while (batch->count < IMPORT_BATCH_ROWS &&
           (batch->ok = sorter_next(task, batch->replay->sorter, &line)) && line.len > 0) {
        take_line(batch, line);
    }
    batch->ok = batch->ok && (batch->count == 0 || kind->prepare(task, batch->rows, batch->count));
    return nullptr;
}

static bool put(batch_t *batch, import_tally_t *tally)
{
    memset(batch->faults, 0, sizeof(batch->faults));
    if (!batch->replay->kind->put(&batch->task, batch->rows, batch->count, batch->faults)) {
        return false;
    }
    for (size_t i = 0; i < batch->count; i++) {
        import_tally_row(tally, batch->places[i].origin, batch->places[i].line, batch->faults[i]);
    }
    progress_show(&tally->progress, (double)tally->loaded / (double)batch->replay->count,
                  tally->loaded);
    return true;
}

/* While one batch is written, a second thread and connection prepare the next. */
bool replay_run(task_t *task, replay_t *replay, import_tally_t *tally)
{
    const batch_t blank = {.task.work = task->work, .replay = replay};
    batch_t *batch = arena_copy(&task->arena, &blank, sizeof(blank));
    batch_t *next = arena_copy(&task->arena, &blank, sizeof(blank));

    fill(batch);
    while (batch->ok && batch->count > 0) {
        GThread *filler = g_thread_new("prepare", fill, next);
        batch_t *written = batch;

        batch->ok = put(batch, tally);
        g_thread_join(filler);
        if (batch->ok) {
            batch = next;
            next = written;
        }
    }

    const bool ok =
        batch->ok || FAIL(task, PROBLEM_UNAVAILABLE, "stopped, and it is safe to run again: %s",
                          batch->task.problem.detail);

    task_free(&batch->task);
    task_free(&next->task);
    return ok;
}
