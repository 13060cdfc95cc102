#include "monitor/prometheus.h"

#include "base/metrics.h"

static const char *const type_names[] = {
    [METRIC_IS_COUNTER] = "counter",
    [METRIC_IS_GAUGE] = "gauge",
    [METRIC_IS_FLAG] = "gauge",
    [METRIC_IS_HISTOGRAM] = "histogram",
};

static void add_label(buf_t *out, str_t name, const char *value)
{
    buf_printf(out, "%s%.*s=\"", out->ptr[out->len - 1] == '"' ? "," : "{", STR_ARG(name));
    for (; *value != '\0'; value++) {
        if (strchr("\"\\\n", *value) != nullptr) {
            buf_add_char(out, '\\');
        }
        buf_add_char(out, *value == '\n' ? 'n' : *value);
    }
    buf_add_char(out, '"');
}

/* Writes a line up to its value. `bound` is a bucket's, or null. */
static void begin_line(buf_t *out, const metric_info_t *info, const series_t *series,
                       const char *suffix, const char *bound)
{
    str_t names = str_from(info->labels);

    buf_printf(out, "%s%s", info->name, suffix);
    for (size_t i = 0; names.len > 0; i++) {
        const str_t name = str_cut(&names, ',');

        if (series->labels.at[i][0] != '\0') {
            add_label(out, name, series->labels.at[i]);
        }
    }
    if (bound != nullptr) {
        add_label(out, STR("le"), bound);
    }
    buf_add_text(out, out->ptr[out->len - 1] == '"' ? "} " : " ");
}

static void end_line(buf_t *out, int64_t value, bool is_time)
{
    if (is_time) {
        buf_printf(out, "%.6f", (double)value / SECOND);
    } else {
        buf_add_i64(out, value);
    }
    buf_add_char(out, '\n');
}

static void write_histogram(buf_t *out, const metric_info_t *info, const series_t *series,
                            const char *const *bounds)
{
    int64_t count = 0;

    for (size_t i = 0; i < METRIC_BUCKETS; i++) {
        count += series->buckets[i];
        begin_line(out, info, series, "_bucket", bounds[i]);
        end_line(out, count, false);
    }
    begin_line(out, info, series, "_sum", nullptr);
    end_line(out, series->value, true);
    begin_line(out, info, series, "_count", nullptr);
    end_line(out, count, false);
}

void prometheus_write(arena_t *arena, buf_t *out)
{
    const char *bounds[METRIC_BUCKETS] = {[METRIC_BUCKETS - 1] = "+Inf"};

    for (size_t i = 0; i < COUNT_OF(metric_bounds); i++) {
        bounds[i] = str_printf(arena, "%g", (double)metric_bounds[i] / SECOND).ptr;
    }

    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        const metric_info_t *info = &metric_table[metric];
        const series_list_t list = metric_list(arena, metric);

        buf_printf(out, "# HELP %s %s\n# TYPE %s %s\n", info->name, info->help, info->name,
                   type_names[info->kind]);
        for (size_t i = 0; i < list.count; i++) {
            if (info->kind == METRIC_IS_HISTOGRAM) {
                write_histogram(out, info, &list.at[i], bounds);
            } else {
                begin_line(out, info, &list.at[i], "", nullptr);
                end_line(out, list.at[i].value, strstr(info->name, "_seconds") != nullptr);
            }
        }
    }
}
