#include "base/log_routes.h"

#include <stdatomic.h>

#include "base/emit.h"
#include "base/log_file.h"
#include "base/log_remote.h"
#include "base/log_settings.h"
#include "base/metrics.h"

/* A blocked destination must not keep the process from ending either. */
constexpr usec_t CLOSE_PATIENCE = 1 * SECOND;

/* What errors may queue beyond the buffer, where they share one with access lines. */
constexpr size_t ERROR_ROOM = 256 * KIB;

/* In the order in which they close, so that the error log can tell what the others lost. */
typedef enum {
    TO_ACCESS_FILE,
    TO_SYSLOG,
    TO_COLLECTOR,
    TO_ERROR_FILE,
    DESTINATIONS,
} destination_id_t;

typedef struct {
    const char *name;
    bool takes[LOG_CHANNELS];
    log_outlet_t *outlet; /* Null unless it is open */
    log_file_t *file;     /* one of these two */
    log_remote_t *remote;
    _Atomic uint64_t unreported; /* lines that it missed */
} destination_t;

static log_file_t files[LOG_CHANNELS];
static log_remote_t syslog_remote;
static log_remote_t collector_remote;

static destination_t destinations[DESTINATIONS] = {
    [TO_ACCESS_FILE] = {"access", {[LOG_ACCESS] = true}, .file = &files[LOG_ACCESS]},
    [TO_SYSLOG] = {"syslog", .remote = &syslog_remote},
    [TO_COLLECTOR] = {"collector", .remote = &collector_remote},
    [TO_ERROR_FILE] = {"error", {[LOG_ERRORS] = true}, .file = &files[LOG_ERRORS]},
};

static size_t write_to(void *target, str_t lines)
{
    const destination_t *destination = target;

    if (destination->file != nullptr) {
        return log_file_write(destination->file, lines);
    }
    return destination->remote == &syslog_remote
               ? log_remote_write_syslog(destination->remote, lines)
               : log_remote_write_collector(destination->remote, lines);
}

static void set_remote(destination_t *destination, const char *address)
{
    *destination->remote = (log_remote_t){.address = address, .fd = -1};
    destination->takes[LOG_ERRORS] = address != nullptr;
    destination->takes[LOG_ACCESS] = address != nullptr && log_settings.forward == LOG_FORWARD_ALL;
}

bool log_routes_open(task_t *task, log_complain_t *complain)
{
    for (log_channel_t channel = 0; channel < LOG_CHANNELS; channel++) {
        if (!log_file_open(task, &files[channel], log_settings.dir, channel, log_settings.budget)) {
            return false;
        }
    }
    set_remote(&destinations[TO_SYSLOG], log_settings.syslog);
    set_remote(&destinations[TO_COLLECTOR], log_settings.collector);

    for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
        if (each->takes[LOG_ACCESS] || each->takes[LOG_ERRORS]) {
            each->outlet = log_outlet_open(each->name, write_to, each, complain);
            metric_declare(METRIC_LOG_DROPPED, LABELS(each->name));
        }
    }
    return true;
}

static void count_lost(destination_t *destination, uint64_t lines)
{
    destination->unreported += lines;
    metric_add(METRIC_LOG_DROPPED, LABELS(destination->name), (int64_t)lines);
}

void log_routes_count_lost(log_channel_t channel)
{
    for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
        if (each->takes[channel]) {
            count_lost(each, 1);
        }
    }
}

static size_t room_for(log_channel_t channel)
{
    return (size_t)log_settings.buffer + (channel == LOG_ERRORS ? ERROR_ROOM : 0);
}

void log_routes_put(log_channel_t channel, str_t lines)
{
    for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
        if (each->takes[channel] && each->outlet != nullptr) {
            count_lost(each, log_outlet_put(each->outlet, lines, room_for(channel)));
        }
    }
}

/* A count is cleared only once the error log has taken its report, so the reports add up. */
static void report(destination_t *destination, const char *role)
{
    const uint64_t count = destination->unreported;
    buf_t line = {};

    emit_open(&line, nullptr, '{');
    emit_time(&line, "time", clock_now());
    emit_text(&line, "role", role);
    emit_text(&line, "level", "error");
    emit_text(&line, "event", "log_dropped");
    emit_text(&line, "destination", destination->name);
    emit_int(&line, "lines", (int64_t)count);
    buf_add(&line, STR("}\n"));

    if (log_outlet_put(destinations[TO_ERROR_FILE].outlet, buf_str(&line), room_for(LOG_ERRORS)) ==
        0) {
        destination->unreported -= count;
        for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
            if (each->remote != nullptr && each->outlet != nullptr) {
                count_lost(each,
                           log_outlet_put(each->outlet, buf_str(&line), room_for(LOG_ERRORS)));
            }
        }
    }
    buf_free(&line);
}

void log_routes_report(const char *role)
{
    for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
        if (each->unreported > 0) {
            report(each, role);
        }
    }
}

static void close_destination(destination_t *destination)
{
    uint64_t lost = 0;
    const bool ended = log_outlet_close(destination->outlet, clock_now() + CLOSE_PATIENCE, &lost);

    destination->outlet = nullptr;
    count_lost(destination, lost);
    if (ended && destination->file != nullptr) {
        log_file_close(destination->file);
    } else if (ended) {
        log_remote_close(destination->remote);
    }
}

void log_routes_close(const char *role)
{
    for (destination_t *each = destinations; each < destinations + DESTINATIONS; each++) {
        log_routes_report(role);
        if (each->outlet != nullptr) {
            close_destination(each);
        }
    }
}
