#include "monitor/figures.h"

#include <math.h>

#include "base/metrics.h"
#include "monitor/census.h"
#include "monitor/machine.h"
#include "monitor/vitals.h"

const char *const figure_names[FIGURE_COUNT + 1] = {
#define X(name, setting, meaning) setting,
    FIGURES(X)
#undef X
};

static const char *const meanings[FIGURE_COUNT] = {
#define X(name, setting, meaning) meaning,
    FIGURES(X)
#undef X
};

static void add(buf_t *readings, figure_t figure, const char *subject, double value)
{
    const reading_t reading = {figure, subject, value};

    if (!isnan(value)) {
        buf_add(readings, STR_OF(reading));
    }
}

static void add_vitals(buf_t *readings)
{
    const vitals_t vitals = vitals_now();

    add(readings, FIGURE_USERS, "", vitals.users);
    add(readings, FIGURE_READ_MS, "", vitals.read_ms);
    add(readings, FIGURE_WRITE_MS, "", vitals.write_ms);
    add(readings, FIGURE_REQUEST_RATE, "", vitals.requests_per_second);
    add(readings, FIGURE_ERRORS, "", vitals.error_percent);
    add(readings, FIGURE_CACHE_HITS, "", vitals.cache_hit_percent);
    add(readings, FIGURE_CPU, "", vitals.cpu_percent);
    add(readings, FIGURE_LOG_DROPPED, "", vitals.log_dropped);
}

static void add_roles(buf_t *readings)
{
    role_state_t roles[CENSUS_ROLES];

    census_take(roles);
    for (const role_state_t *role = roles; role < roles + CENSUS_ROLES; role++) {
        add(readings, FIGURE_ROLE_DOWN, role->name, role->expected && role->running == 0);
        add(readings, FIGURE_CRASHED, role->name, (double)role->crashed);
        add(readings, FIGURE_FROZEN, role->name, (double)role->frozen);
    }
}

/* A reading for each series, with its labels as the subject. */
static void add_metric(buf_t *readings, figure_t figure, metric_t metric, int64_t unit)
{
    const series_list_t list = metric_list(readings->arena, metric);

    for (size_t i = 0; i < list.count; i++) {
        const labels_t *labels = &list.at[i].labels;
        const str_t subject = str_printf(readings->arena, "%s%s%s", labels->at[0],
                                         labels->at[1][0] != '\0' ? " " : "", labels->at[1]);

        add(readings, figure, subject.ptr, (double)list.at[i].value / (double)unit);
    }
}

readings_t figures_read(arena_t *arena)
{
    buf_t readings = {.arena = arena};

    add_vitals(&readings);
    add_roles(&readings);
    add_metric(&readings, FIGURE_BREAKER_OPEN, METRIC_BREAKER_OPEN, 1);
    add_metric(&readings, FIGURE_PROVIDER_HALTED, METRIC_PROVIDER_HALTED, 1);
    add_metric(&readings, FIGURE_CERTIFICATE_DUE, METRIC_CERTIFICATE_DUE, 1);
    add_metric(&readings, FIGURE_QUEUE_DEPTH, METRIC_QUEUE_DEPTH, 1);
    add_metric(&readings, FIGURE_QUEUE_AGE, METRIC_QUEUE_AGE, SECOND);
    add_metric(&readings, FIGURE_HOSTS_DIFFER, METRIC_HOSTS_DIFFER, 1);
    add_metric(&readings, FIGURE_CLOCK_SKEW, METRIC_CLOCK_SKEW, MILLISECOND);
    add(&readings, FIGURE_MEMORY, "", machine_memory_percent());
    for (size_t i = 0; machine_disk(i) != nullptr; i++) {
        add(&readings, FIGURE_DISK, machine_disk(i), machine_disk_percent(machine_disk(i)));
    }
    return (readings_t){(const reading_t *)readings.ptr, readings.len / sizeof(reading_t)};
}

void figure_describe(buf_t *out, const reading_t *reading)
{
    for (str_t rest = str_from(meanings[reading->figure]); rest.len > 0;) {
        buf_add(out, str_cut(&rest, '$'));
        if (str_take_prefix(&rest, "s")) {
            buf_add_text(out, reading->subject);
        } else if (str_take_prefix(&rest, "v")) {
            buf_printf(out, reading->value < 100 ? "%.3g" : "%.0f", reading->value);
        }
    }
}
