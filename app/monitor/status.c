#include "monitor/status.h"

#include <math.h>

#include "base/emit.h"
#include "base/log.h"
#include "base/metrics.h"
#include "monitor/census.h"
#include "monitor/machine.h"
#include "monitor/vitals.h"
#include "monitor/watch.h"
#include "monitor/webhook.h"

#define FIGURE(name) FIELD_NAMED(name, REAL), .flags = FIELD_NULLABLE
#define LIST_OF(name, ...)                                                    \
    FIELD_NAMED(name, OBJECT), .flags = FIELD_LIST, .shape = &(const shape_t) \
    {                                                                         \
        .parts = { __VA_ARGS__ }                                              \
    }

static const field_t vital_fields[] = {
    {FIELD_NAMED("users", INT), .doc = "Distinct signed-in users in the five minutes before."},
    {FIGURE("read_ms"), .doc = "The mean time of a read."},
    {FIGURE("write_ms"), .doc = "The mean time of a write."},
    {FIGURE("requests_per_second")},
    {},
};

static const field_t other_figure_fields[] = {
    {FIGURE("error_percent")},  {FIGURE("cache_hit_percent")}, {FIGURE("cpu_percent")},
    {FIGURE("memory_percent")}, {FIGURE("disk_percent")},      {},
};

static const field_t time_fields[] = {{FIELD_NAMED("time", TIME)}, {}};

static const field_t dependency_fields[] = {
    {FIELD_NAMED("name", TEXT)},
    {FIELD_NAMED("node", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("up", BOOL)},
    {},
};

static const field_t role_fields[] = {
    {FIELD_NAMED("name", TEXT)},   {FIELD_NAMED("up", BOOL)},      {FIELD_NAMED("running", INT)},
    {FIELD_NAMED("crashes", INT)}, {FIELD_NAMED("restarts", INT)}, {},
};

static const field_t queue_fields[] = {
    {FIELD_NAMED("name", TEXT)},
    {FIELD_NAMED("depth", INT)},
    {FIELD_NAMED("age_seconds", REAL)},
    {},
};

static const field_t alert_fields[] = {
    {FIELD_NAMED("name", TEXT)},
    {FIELD_NAMED("subject", TEXT), .flags = FIELD_NULLABLE},
    {FIELD_NAMED("severity", CHOICE), .choices = severity_names},
    {FIELD_NAMED("message", TEXT)},
    {FIELD_NAMED("since", TIME)},
    {},
};

static const field_t status_fields[] = {
    {FIELD_NAMED("host", TEXT)},
    {FIELD_NAMED("figures", OBJECT),
     .shape = &(const shape_t){.parts = {vital_fields, other_figure_fields}},
     .doc = "Of the last ten seconds. Null where there was nothing to measure."},
    {LIST_OF("series", time_fields, vital_fields), .doc = "Up to 60 points, oldest first."},
    {LIST_OF("dependencies", dependency_fields)},
    {LIST_OF("roles", role_fields)},
    {LIST_OF("queues", queue_fields)},
    {LIST_OF("alerts", alert_fields), .doc = "Those that are firing."},
    {},
};

const shape_t status_shape = {.name = "HostStatus", .parts = {time_fields, status_fields}};

static void emit_figure(buf_t *out, const char *key, double value)
{
    if (isnan(value)) {
        emit_null(out, key);
        return;
    }
    emit_key(out, key);
    buf_printf(out, "%.3f", value);
}

static void emit_vitals(buf_t *out, const vitals_t *vitals)
{
    emit_int(out, "users", (int64_t)vitals->users);
    emit_figure(out, "read_ms", vitals->read_ms);
    emit_figure(out, "write_ms", vitals->write_ms);
    emit_figure(out, "requests_per_second", vitals->requests_per_second);
}

static void emit_figures(buf_t *out)
{
    const vitals_t vitals = vitals_now();
    double fullest_disk = NAN;

    for (size_t i = 0; machine_disk(i) != nullptr; i++) {
        fullest_disk = fmax(fullest_disk, machine_disk_percent(machine_disk(i)));
    }

    emit_open(out, "figures", '{');
    emit_vitals(out, &vitals);
    emit_figure(out, "error_percent", vitals.error_percent);
    emit_figure(out, "cache_hit_percent", vitals.cache_hit_percent);
    emit_figure(out, "cpu_percent", vitals.cpu_percent);
    emit_figure(out, "memory_percent", machine_memory_percent());
    emit_figure(out, "disk_percent", fullest_disk);
    emit_close(out, '}');
}

static void emit_series(buf_t *out, size_t span)
{
    vitals_t points[STATUS_POINTS];
    const size_t count = vitals_series(points, STATUS_POINTS, howmany(span, STATUS_POINTS));

    emit_open(out, "series", '[');
    for (size_t i = 0; i < count; i++) {
        emit_open(out, nullptr, '{');
        emit_time(out, "time", points[i].time);
        emit_vitals(out, &points[i]);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static void emit_dependencies(arena_t *arena, buf_t *out)
{
    const series_list_t breakers = metric_list(arena, METRIC_BREAKER_OPEN);

    emit_open(out, "dependencies", '[');
    for (size_t i = 0; i < breakers.count; i++) {
        emit_open(out, nullptr, '{');
        emit_text(out, "name", breakers.at[i].labels.at[0]);
        emit_str_or_null(out, "node", str_from(breakers.at[i].labels.at[1]));
        emit_bool(out, "up", breakers.at[i].value == 0);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static void emit_roles(buf_t *out)
{
    role_state_t roles[CENSUS_ROLES];

    census_take(roles);
    emit_open(out, "roles", '[');
    for (const role_state_t *role = roles; role < roles + CENSUS_ROLES; role++) {
        if (role->expected || role->running > 0) {
            emit_open(out, nullptr, '{');
            emit_text(out, "name", role->name);
            emit_bool(out, "up", role->running > 0);
            emit_int(out, "running", role->running);
            emit_int(out, "crashes", metric_get(METRIC_CRASHES, LABELS(role->name)).value);
            emit_int(out, "restarts", metric_get(METRIC_RESTARTS, LABELS(role->name)).value);
            emit_close(out, '}');
        }
    }
    emit_close(out, ']');
}

static void emit_queues(arena_t *arena, buf_t *out)
{
    const series_list_t depths = metric_list(arena, METRIC_QUEUE_DEPTH);

    emit_open(out, "queues", '[');
    for (size_t i = 0; i < depths.count; i++) {
        const usec_t age = metric_get(METRIC_QUEUE_AGE, depths.at[i].labels).value;

        emit_open(out, nullptr, '{');
        emit_text(out, "name", depths.at[i].labels.at[0]);
        emit_int(out, "depth", depths.at[i].value);
        emit_figure(out, "age_seconds", (double)age / SECOND);
        emit_close(out, '}');
    }
    emit_close(out, ']');
}

static void emit_alerts(arena_t *arena, buf_t *out)
{
    const alerts_t *state = watch_alerts(arena);

    emit_open(out, "alerts", '[');
    for (const alert_t *alert = state->alerts; alert < state->alerts + MAX_ALERTS; alert++) {
        if (alert->firing) {
            emit_open(out, nullptr, '{');
            notice_emit(arena, out, &alert->notice);
            emit_close(out, '}');
        }
    }
    emit_close(out, ']');
}

void status_emit(arena_t *arena, buf_t *out, size_t span)
{
    emit_open(out, nullptr, '{');
    emit_text(out, "host", log_settings.host);
    emit_time(out, "time", clock_now());
    emit_figures(out);
    emit_series(out, span);
    emit_dependencies(arena, out);
    emit_roles(out);
    emit_queues(arena, out);
    emit_alerts(arena, out);
    emit_close(out, '}');
}
