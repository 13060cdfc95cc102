/* The hot set's two files: as any bytes, and as whole records with any ids and values. */
#include "fuzz.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/pack.h"
#include "cache/settings.h"
#include "cache/snapshot.h"

constexpr int IDS = 16;
constexpr int LAYOUT = 7;

/* Each record is an id and a value. An empty value stands for a tombstone. */
const str_t seeds[] = {
    SEED("\1\3one\2\3two\3\5three\2\0"),
    SEED("\5\1a\5\1a\xff\xff\xff\xff\xff\xff\xff\xff\xff\1\x7f"),
    {},
};

static char folder[] = "snapshot-XXXXXX";

static void remove_files(void)
{
    const int fd = open(folder, O_DIRECTORY);

    ENSURE(fd >= 0);
    unlinkat(fd, "hot.snapshot", 0);
    unlinkat(fd, "hot.tombstones", 0);
    unlinkat(fd, "hot.turn", 0);
    unlinkat(fd, "hot.lock", 0);
    close(fd);
    rmdir(folder);
}

/* Inputs follow each other faster than the file system's clock moves. */
static void put(task_t *task, const char *name, str_t contents)
{
    static long serial;
    const char *path = str_printf(&task->arena, "%s/%s", folder, name).ptr;
    const struct timespec stamp = {time(nullptr), ++serial % 1000000000};

    write_file(path, contents);
    ENSURE(utimensat(AT_FDCWD, path, (struct timespec[]){stamp, stamp}, 0) == 0);
}

static void load(task_t *task, str_t snapshot, str_t tombstones)
{
    put(task, "hot.snapshot", snapshot);
    put(task, "hot.tombstones", tombstones);
    ENSURE(snapshot_refresh(task));
}

static void begin_snapshot(task_t *task)
{
    if (hot_settings.dir == nullptr) {
        hot_settings = (hot_settings_t){.dir = mkdtemp(folder), .max_age = HOUR};
        atexit(remove_files);
    }
    put(task, "hot.tombstones", STR(""));
    ENSURE(snapshot_take_turn(task));
}

static void end_snapshot(task_t *task, buf_t *out)
{
    const char *path = str_printf(&task->arena, "%s/hot.snapshot", folder).ptr;
    str_t stored = {};

    ENSURE(snapshot_store(task, clock_now()) && file_read(task, path, SIZE_MAX - 1, &stored));
    snapshot_end_turn();
    buf_add(out, stored);
}

static record_t record_of(uint64_t id)
{
    return (record_t){.key = {.hash = id * 7 % IDS, .id = id}};
}

static void check(task_t *task, str_t input)
{
    buf_t snapshot = {.arena = &task->arena};
    buf_t tombstones = {.arena = &task->arena};
    str_t values[IDS] = {};
    bool buried[IDS] = {};

    begin_snapshot(task);
    for (unpack_t in = {.rest = input}; unpack_has_more(&in);) {
        record_t record = record_of(unpack_number(&in) % IDS);
        const uint64_t tombstone[] = {record.key.id, 0};

        record.value = unpack_bytes(&in);
        if (record.value.len == 0) {
            buried[record.key.id] = true;
            buf_add(&tombstones, STR_OF(tombstone));
        } else if (snapshot_add(&record, LAYOUT)) {
            ENSURE(values[record.key.id].len == 0);
            values[record.key.id] = record.value;
        }
    }
    end_snapshot(task, &snapshot);

    load(task, buf_str(&snapshot), buf_str(&tombstones));
    for (uint64_t id = 0; id < IDS; id++) {
        record_t record = record_of(id);

        ENSURE(snapshot_get(&task->arena, &record, LAYOUT) == (values[id].len > 0 && !buried[id]));
        ENSURE(!record.found || str_equal(record.value, values[id]));
    }

    /* Damage can lose a record, but never make one up. */
    buf_add(&snapshot, input);
    load(task, buf_str(&snapshot), input);
    for (uint64_t id = 0; id < IDS; id++) {
        record_t record = record_of(id);

        ENSURE(!snapshot_get(&task->arena, &record, LAYOUT) || str_equal(record.value, values[id]));
    }
}
