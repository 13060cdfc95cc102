#include "base/log.h"

#include <glib.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/emit.h"
#include "base/log_routes.h"
#include "base/log_scrub.h"
#include "base/metrics.h"
#include "base/ring.h"

constexpr usec_t DRAIN_INTERVAL = 20 * MILLISECOND;
constexpr usec_t REPORT_INTERVAL = SECOND;

/* The rings only bridge the time between two drains. */
constexpr size_t ACCESS_RING_SIZE_A_CORE = MIB;
constexpr size_t LEAST_ACCESS_RING_SIZE = 4 * MIB;
constexpr size_t ERROR_RING_SIZE = 512 * KIB;

/* They last as long as the process, since a thread may be logging as it stops. */
static ring_t rings[LOG_CHANNELS];

static const char *role_name;
static atomic_bool running;
static pthread_t drainer;

static void free_line(void *line)
{
    buf_free(line);
    free(line);
}

/* The one that this thread is writing. */
static buf_t *own_line(void)
{
    static GPrivate key = G_PRIVATE_INIT(free_line);
    buf_t *line = g_private_get(&key);

    if (line == nullptr) {
        line = heap_zeroed(1, sizeof(*line));
        g_private_set(&key, line);
    }
    return line;
}

buf_t *log_begin(void)
{
    buf_t *line = own_line();

    line->len = 0;
    emit_open(line, nullptr, '{');
    emit_time(line, "time", clock_now());
    emit_text(line, "role", role_name);
    return line;
}

void log_end(log_channel_t channel)
{
    buf_t *line = own_line();

    buf_add(line, STR("}\n"));
    if (running && !ring_put(&rings[channel], buf_str(line))) {
        log_routes_count_lost(channel);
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
    log_emit_scrubbed(line, "message", str_from(message), sizeof(message));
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

static void drain(log_channel_t channel, buf_t *batch)
{
    batch->len = 0;
    ring_drain(&rings[channel], batch);
    if (batch->len > 0) {
        log_routes_put(channel, buf_str(batch));
    }
}

static void *run_drainer(void *)
{
    buf_t batch = {};
    usec_t report_at = 0;

    for (bool last_round = false; !last_round;) {
        clock_sleep(DRAIN_INTERVAL);
        last_round = !running;
        drain(LOG_ERRORS, &batch);
        drain(LOG_ACCESS, &batch);
        if (clock_steady() >= report_at) {
            log_routes_report(role_name);
            report_at = clock_steady() + REPORT_INTERVAL;
        }
    }

    buf_free(&batch);
    return nullptr;
}

static void complain(const char *destination, int error)
{
    log_error("log_failing", "cannot write to the %s log: %s", destination, strerror(error));
}

bool log_start(task_t *task, const char *role, bool serves_requests)
{
    if (!metrics_open(task) || !log_routes_open(task, complain)) {
        return false;
    }

    ring_init(&rings[LOG_ERRORS], ERROR_RING_SIZE);
    if (serves_requests) {
        ring_init(&rings[LOG_ACCESS],
                  MAX(LEAST_ACCESS_RING_SIZE, ACCESS_RING_SIZE_A_CORE * g_get_num_processors()));
    }
    role_name = role;
    running = true;

    const int error = pthread_create(&drainer, nullptr, run_drainer, nullptr);

    ENSURE(error == 0);
    pthread_setname_np(drainer, "log");
    return true;
}

void log_stop(void)
{
    if (atomic_exchange(&running, false)) {
        pthread_join(drainer, nullptr);
        log_routes_close(role_name);
    }
}
