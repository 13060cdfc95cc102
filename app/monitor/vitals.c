#include "monitor/vitals.h"

#include <math.h>
#include <stdatomic.h>

#include "base/host.h"
#include "base/metrics.h"
#include "monitor/crowd.h"
#include "monitor/machine.h"

constexpr usec_t CROWD_WINDOW = 5 * MINUTE;

constexpr int WINDOW = 10; /* samples */

/* With room to spare, so that no sample is written while it is read. */
constexpr int SAMPLES = VITALS_HISTORY + 2 * WINDOW;

/* But for the first three, these are totals since the host's first process started. */
typedef struct {
    usec_t time;
    usec_t steady_time;
    int64_t users;
    int64_t reads;
    usec_t read_time;
    int64_t writes;
    usec_t write_time;
    int64_t errors;
    int64_t lookups;
    int64_t loads;
    int64_t log_dropped;
    cpu_time_t cpu;
} sample_t;

static struct {
    crowd_t crowd;
    _Atomic uint64_t sample_count;
    sample_t samples[SAMPLES];
} *shared;

static bool counting;

bool vitals_open(task_t *task, bool serves_clients)
{
    static const metric_t totals[] = {
        METRIC_SERVER_ERRORS,  METRIC_DEGRADED,      METRIC_STATEMENTS,   METRIC_MYSQL_TIME,
        METRIC_MEMCACHED_TIME, METRIC_CACHE_LOOKUPS, METRIC_CACHE_MISSES, METRIC_CACHE_LOADS};

    for (size_t i = 0; i < COUNT_OF(totals); i++) {
        metric_declare(totals[i], NO_LABELS);
    }
    metric_declare(METRIC_RESPONSE_TIME, LABELS("read"));
    metric_declare(METRIC_RESPONSE_TIME, LABELS("write"));

    counting = serves_clients;
    shared = host_share(task, "vitals", sizeof(*shared), nullptr);
    return shared != nullptr;
}

static uint32_t crowd_time(usec_t steady_time)
{
    return (uint32_t)(MAX(steady_time, 0) / SECOND) + 1;
}

void vitals_count(const task_t *task, uint64_t user, bool is_write, bool failed, usec_t duration)
{
    if (!counting) {
        return;
    }
    if (user != 0) {
        crowd_add(&shared->crowd, user, crowd_time(clock_steady()));
    }
    metric_observe(METRIC_RESPONSE_TIME, LABELS(is_write ? "write" : "read"), duration);
    metric_add(METRIC_SERVER_ERRORS, NO_LABELS, failed);
    metric_add(METRIC_DEGRADED, NO_LABELS, task->degraded && !failed);
    metric_add(METRIC_STATEMENTS, NO_LABELS, task->statements);
    metric_add(METRIC_MYSQL_TIME, NO_LABELS, task->mysql_time);
    metric_add(METRIC_MEMCACHED_TIME, NO_LABELS, task->memcached_time);
    metric_add(METRIC_CACHE_LOOKUPS, NO_LABELS, task->cache_lookups);
    metric_add(METRIC_CACHE_MISSES, NO_LABELS, task->cache_misses);
    metric_add(METRIC_CACHE_LOADS, NO_LABELS, task->cache_loads);
}

static int64_t total_of(arena_t *arena, metric_t metric)
{
    const series_list_t list = metric_list(arena, metric);
    int64_t total = 0;

    for (size_t i = 0; i < list.count; i++) {
        total += list.at[i].value;
    }
    return total;
}

void vitals_sample(task_t *task)
{
    const series_t reads = metric_get(METRIC_RESPONSE_TIME, LABELS("read"));
    const series_t writes = metric_get(METRIC_RESPONSE_TIME, LABELS("write"));
    const sample_t sample = {
        .time = clock_now(),
        .steady_time = clock_steady(),
        .users = crowd_count(&shared->crowd, crowd_time(clock_steady() - CROWD_WINDOW)),
        .reads = reads.count,
        .read_time = reads.value,
        .writes = writes.count,
        .write_time = writes.value,
        .errors = metric_get(METRIC_SERVER_ERRORS, NO_LABELS).value,
        .lookups = metric_get(METRIC_CACHE_LOOKUPS, NO_LABELS).value,
        .loads = metric_get(METRIC_CACHE_LOADS, NO_LABELS).value,
        .log_dropped = total_of(&task->arena, METRIC_LOG_DROPPED),
        .cpu = machine_cpu_time(),
    };
    uint64_t count = shared->sample_count;

    shared->samples[count % SAMPLES] = sample;
    atomic_compare_exchange_strong(&shared->sample_count, &count, count + 1);

    const double cpu_percent = vitals_now().cpu_percent;

    metric_set(METRIC_USERS, NO_LABELS, sample.users);
    metric_set(METRIC_CPU, NO_LABELS, isnan(cpu_percent) ? 0 : llround(cpu_percent));
}

static double ratio(int64_t part, int64_t whole)
{
    return whole > 0 ? (double)part / (double)whole : NAN;
}

static vitals_t between(uint64_t first, uint64_t last)
{
    const sample_t *from = &shared->samples[first % SAMPLES];
    const sample_t *to = &shared->samples[last % SAMPLES];
    const int64_t reads = to->reads - from->reads;
    const int64_t writes = to->writes - from->writes;

    return (vitals_t){
        .time = to->time,
        .users = (double)to->users,
        .read_ms = ratio(to->read_time - from->read_time, reads) / MILLISECOND,
        .write_ms = ratio(to->write_time - from->write_time, writes) / MILLISECOND,
        .requests_per_second = SECOND * ratio(reads + writes, to->steady_time - from->steady_time),
        .error_percent = 100 * ratio(to->errors - from->errors, reads + writes),
        .cache_hit_percent =
            100 - 100 * ratio(to->loads - from->loads, to->lookups - from->lookups),
        .cpu_percent = 100 * ratio(to->cpu.busy - from->cpu.busy, to->cpu.all - from->cpu.all),
        .log_dropped = (double)(to->log_dropped - from->log_dropped),
    };
}

static uint64_t last_sample(void)
{
    return MAX(shared->sample_count, 1U) - 1;
}

vitals_t vitals_now(void)
{
    const uint64_t last = last_sample();

    return between(last - MIN(last, WINDOW), last);
}

/* Stretches begin at multiples of `step`, so that a chart's points stay put. The last is open. */
size_t vitals_series(vitals_t *points, size_t most, size_t step)
{
    const uint64_t last = last_sample();
    const uint64_t stretches = howmany(last, step);
    const size_t count = MIN(stretches, most);

    ENSURE(most * step <= VITALS_HISTORY);
    for (size_t i = 0; i < count; i++) {
        const uint64_t first = (stretches - count + i) * step;

        points[i] = between(first, MIN(first + step, last));
    }
    return count;
}
