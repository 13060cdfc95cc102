#include "base/log.h"

#include <pthread.h>
#include <stdio.h>

#include "base/emit.h"
#include "base/log_file.h"
#include "base/ring.h"

#define DRAIN_INTERVAL (20 * MILLISECOND)
#define STOP_DEADLINE (2 * SECOND)
#define ERROR_RING_SIZE (64 * KIB)

typedef struct {
    const char *dir;
    int64_t buffer;
} log_settings_t;

static log_settings_t settings;

static const setting_t keys[] = {
    {SETTING(log_settings_t, dir, PATH), .fallback = "/var/log/belfry",
     .doc = "Holds `access.log` and `error.log`, which all roles of a host share."},
    {SETTING(log_settings_t, buffer, SIZE), .fallback = "512K", .min = 16 << 10, .max = 1 << 30,
     .doc = "Access lines that may wait for the disk, for each thread. More are dropped and "
            "counted."},
    {0},
};

const settings_section_t log_section = {
    .name = "log",
    .doc = "Logs, as JSON lines.",
    .values = &settings,
    .settings = keys,
};

/* One for each thread that has ever logged. They are only added, and last as long as the process.
 */
typedef struct writer {
    struct writer *next;
    ring_t rings[LOG_CHANNELS];
    buf_t line;
} writer_t;

static writer_t *_Atomic writers;
static _Thread_local writer_t *own_writer;

static const char *role_name;
static atomic_bool running;
static pthread_t drainer;
static _Atomic uint64_t dropped; /* lines lost since the last report */

static writer_t *get_writer(void)
{
    if (own_writer == NULL) {
        own_writer = heap_zeroed(1, sizeof(*own_writer));
        ring_init(&own_writer->rings[LOG_ACCESS], (size_t)settings.buffer);
        ring_init(&own_writer->rings[LOG_ERRORS], ERROR_RING_SIZE);

        own_writer->next = writers;
        while (!atomic_compare_exchange_weak(&writers, &own_writer->next, own_writer)) {
        }
    }
    return own_writer;
}

buf_t *log_begin(void)
{
    buf_t *line = &get_writer()->line;

    line->len = 0;
    emit_open(line, NULL, '{');
    emit_time(line, "time", clock_now());
    emit_text(line, "role", role_name);
    return line;
}

void log_end(log_channel_t channel)
{
    buf_add(&own_writer->line, STR("}\n"));
    if (running && !ring_put(&own_writer->rings[channel], buf_str(&own_writer->line))) {
        dropped++;
    }
}

VPRINTF_LIKE(3)
static void log_message(const char *level, const char *event, const char *format, va_list args)
{
    char message[1024];

    vsnprintf(message, sizeof(message), format, args);
    if (!running) {
        fprintf(stderr, "belfry: %s: %s\n", event, message);
        return;
    }

    buf_t *line = log_begin();

    emit_text(line, "level", level);
    emit_text(line, "event", event);
    emit_text(line, "message", message);
    log_end(LOG_ERRORS);
}

void log_notice(const char *event, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    log_message("notice", event, format, args);
    va_end(args);
}

void log_error(const char *event, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    log_message("error", event, format, args);
    va_end(args);
}

void log_problem(const char *event, const problem_t *problem)
{
    log_error(event, "%s", problem->detail);
}

/* Returns how many lines the file refused. */
static uint64_t drain(log_channel_t channel, buf_t *batch)
{
    batch->len = 0;
    for (writer_t *writer = writers; writer != NULL; writer = writer->next) {
        ring_drain(&writer->rings[channel], batch);
    }
    return batch->len > 0 ? log_file_write(channel, buf_text(batch)) : 0;
}

/* The count is only cleared once its report is on disk, so it stays exact on a full one. */
static void report_dropped(void)
{
    const uint64_t count = dropped;

    if (count == 0) {
        return;
    }

    buf_t *line = log_begin();

    emit_text(line, "level", "error");
    emit_text(line, "event", "log_dropped");
    emit_int(line, "lines", (int64_t)count);
    buf_add(line, STR("}\n"));
    if (log_file_write(LOG_ERRORS, buf_text(line)) == 0) {
        dropped -= count;
    }
}

static void *run_drainer(void *arg UNUSED)
{
    buf_t batch = {0};

    for (bool last_round = false; !last_round;) {
        clock_sleep(DRAIN_INTERVAL);
        last_round = !running;
        dropped += drain(LOG_ERRORS, &batch);
        dropped += drain(LOG_ACCESS, &batch);
        report_dropped();
    }

    buf_free(&batch);
    return NULL;
}

bool log_start(task_t *task, const char *role)
{
    if (!log_file_open(task, settings.dir)) {
        return false;
    }

    role_name = role;
    running = true;

    const int error = pthread_create(&drainer, NULL, run_drainer, NULL);

    ENSURE(error == 0);
    pthread_setname_np(drainer, "log");
    return true;
}

void log_stop(void)
{
    const struct timespec deadline = clock_timespec(clock_now() + STOP_DEADLINE);

    /* A blocked disk must not keep the process from ending either. */
    if (atomic_exchange(&running, false) && pthread_timedjoin_np(drainer, NULL, &deadline) == 0) {
        log_file_close();
    }
}
