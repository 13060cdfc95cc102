#include "base/metrics.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "base/host.h"
#include "base/text.h"

constexpr int MAX_SERIES = 4096;
constexpr int MAX_PROBES = 64;
constexpr int LABEL_SIZE = 120;
constexpr int STRIPES =
    4; /* each core adds to one of these copies, so few of them fight over a line */

constexpr usec_t LISTING_TIME = 10 * SECOND;

const metric_info_t metric_table[METRIC_COUNT] = {
#define X(name, exported, kind, labels, help) {"belfry_" exported, METRIC_IS_##kind, labels, help},
    METRICS(X)
#undef X
};

const usec_t metric_bounds[] = {50,    100,   250,   500,    1000,   2500,    5000,
                                10000, 25000, 50000, 100000, 250000, 1000000, 5000000};

typedef struct {
    _Atomic int64_t value; /* of a flag, when it falls, on the steady clock */
    _Atomic int64_t buckets[METRIC_BUCKETS];
} cells_t;

/*
 * A hash table that only grows. A series takes its place by its key, and is listed once its labels
 * are written. One thread at a time may write them, and if it dies at that, another takes over.
 */
typedef struct {
    _Atomic uint64_t keys[MAX_SERIES];
    _Atomic uint64_t listed_under[MAX_SERIES]; /* the metric's id */
    _Atomic usec_t listing_until[MAX_SERIES];  /* on the steady clock */
    char labels[MAX_SERIES][METRIC_MAX_LABELS][LABEL_SIZE];
    cells_t cells[STRIPES][MAX_SERIES];
} registry_t;

static registry_t *registry;

/* Hashes of the names, which seed the keys of their series. */
static uint64_t metric_ids[METRIC_COUNT];

static uint64_t key_of(metric_t metric, const labels_t *labels)
{
    uint64_t key = metric_ids[metric];

    for (size_t i = 0; i < METRIC_MAX_LABELS; i++) {
        if (labels->at[i] != nullptr && labels->at[i][0] != '\0') {
            key = str_hash(str_from(labels->at[i]), key + i);
        }
    }
    return key != 0 ? key : 1;
}

/* The key's place, or -1. With `claim` that means that the table is full. */
static ptrdiff_t find_place(uint64_t key, bool claim)
{
    for (size_t probe = 0; probe < MAX_PROBES; probe++) {
        const size_t place = (key + probe) % MAX_SERIES;
        uint64_t found = registry->keys[place];

        if (found == 0 && !claim) {
            break;
        }
        if ((found == 0 && atomic_compare_exchange_strong(&registry->keys[place], &found, key)) ||
            found == key) {
            return (ptrdiff_t)place;
        }
    }
    return -1;
}

static void list_series(size_t place, metric_t metric, const labels_t *labels)
{
    const usec_t now = clock_steady();
    usec_t until = registry->listing_until[place];

    if (now < until || !atomic_compare_exchange_strong(&registry->listing_until[place], &until,
                                                       now + LISTING_TIME)) {
        return;
    }
    for (size_t i = 0; i < METRIC_MAX_LABELS; i++) {
        const str_t label =
            text_truncate(str_from(labels->at[i] != nullptr ? labels->at[i] : ""), LABEL_SIZE - 1);

        memcpy(registry->labels[place][i], label.ptr, label.len);
    }
    registry->listed_under[place] = metric_ids[metric];
}

/* Where an update goes. One that has no place goes where nobody reads it. */
static cells_t *cells_for(metric_t metric, metric_kind_t kind, const labels_t *labels)
{
    static cells_t nowhere;
    const ptrdiff_t place = registry != nullptr ? find_place(key_of(metric, labels), true) : -1;
    const bool is_sum = kind == METRIC_IS_COUNTER || kind == METRIC_IS_HISTOGRAM;

    ENSURE(metric_table[metric].kind == kind);
    if (place < 0) {
        return &nowhere;
    }
    if (registry->listed_under[place] == 0) {
        list_series((size_t)place, metric, labels);
    }
    return &registry->cells[is_sum ? (unsigned)sched_getcpu() % STRIPES : 0][place];
}

void metric_declare(metric_t metric, labels_t labels)
{
    cells_for(metric, metric_table[metric].kind, &labels);
}

void metric_add(metric_t counter, labels_t labels, int64_t amount)
{
    if (amount != 0) {
        cells_for(counter, METRIC_IS_COUNTER, &labels)->value += amount;
    }
}

void metric_set(metric_t gauge, labels_t labels, int64_t value)
{
    cells_for(gauge, METRIC_IS_GAUGE, &labels)->value = value;
}

void metric_raise(metric_t flag, labels_t labels, usec_t duration)
{
    cells_for(flag, METRIC_IS_FLAG, &labels)->value = clock_steady() + duration;
}

void metric_observe(metric_t histogram, labels_t labels, usec_t duration)
{
    cells_t *cells = cells_for(histogram, METRIC_IS_HISTOGRAM, &labels);
    size_t bucket = 0;

    while (bucket < COUNT_OF(metric_bounds) && duration > metric_bounds[bucket]) {
        bucket++;
    }
    cells->value += duration;
    cells->buckets[bucket]++;
}

static series_t read_series(metric_t metric, size_t place)
{
    series_t series = {};

    for (size_t i = 0; i < METRIC_MAX_LABELS; i++) {
        series.labels.at[i] = registry->labels[place][i];
    }
    for (size_t stripe = 0; stripe < STRIPES; stripe++) {
        const cells_t *cells = &registry->cells[stripe][place];

        series.value += cells->value;
        for (size_t bucket = 0; bucket < METRIC_BUCKETS; bucket++) {
            const int64_t count = cells->buckets[bucket];

            series.buckets[bucket] += count;
            series.count += count;
        }
    }
    if (metric_table[metric].kind == METRIC_IS_FLAG) {
        series.value = series.value > clock_steady();
    }
    return series;
}

series_t metric_get(metric_t metric, labels_t labels)
{
    const ptrdiff_t place = find_place(key_of(metric, &labels), false);

    return place >= 0 ? read_series(metric, (size_t)place) : (series_t){};
}

static int compare_labels(const void *a, const void *b)
{
    int order = 0;

    for (size_t i = 0; order == 0 && i < METRIC_MAX_LABELS; i++) {
        order = strcmp(((const series_t *)a)->labels.at[i], ((const series_t *)b)->labels.at[i]);
    }
    return order;
}

series_list_t metric_list(arena_t *arena, metric_t metric)
{
    buf_t found = {.arena = arena};

    for (size_t place = 0; place < MAX_SERIES; place++) {
        if (registry->listed_under[place] == metric_ids[metric]) {
            const series_t series = read_series(metric, place);

            buf_add(&found, STR_OF(series));
        }
    }

    const series_list_t list = {(series_t *)found.ptr, found.len / sizeof(series_t)};

    if (list.count > 1) {
        qsort(list.at, list.count, sizeof(series_t), compare_labels);
    }
    return list;
}

bool metrics_open(task_t *task)
{
    for (metric_t metric = 0; metric < METRIC_COUNT; metric++) {
        metric_ids[metric] = str_hash(str_from(metric_table[metric].name), 0);
    }
    registry = host_share(task, "metrics", sizeof(*registry), nullptr);
    return registry != nullptr;
}
