#include "monitor/machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>

#include "base/log.h"
#include "base/metrics.h"
#include "monitor/settings.h"

/* The columns of /proc/stat, up to the guests', which the first two include. */
enum {
    CPU_IDLE = 3,
    CPU_IOWAIT = 4,
    CPU_COLUMNS = 8,
};

/* Reads the numbers that follow `key` on a line of a file under /proc. Missing ones stay. */
static void read_numbers(const char *path, const char *key, int64_t *numbers, size_t count)
{
    FILE *file = fopen(path, "re");
    char line[256];

    if (file == nullptr) {
        return;
    }
    while (fgets(line, sizeof(line), file) != nullptr) {
        if (strncmp(line, key, strlen(key)) == 0) {
            char *rest = line + strlen(key);

            for (size_t i = 0; i < count; i++) {
                numbers[i] = strtoll(rest, &rest, 10);
            }
            break;
        }
    }
    fclose(file);
}

cpu_time_t machine_cpu_time(void)
{
    int64_t columns[CPU_COLUMNS] = {};
    int64_t all = 0;

    read_numbers("/proc/stat", "cpu ", columns, CPU_COLUMNS);
    for (size_t i = 0; i < CPU_COLUMNS; i++) {
        all += columns[i];
    }
    return (cpu_time_t){.busy = all - columns[CPU_IDLE] - columns[CPU_IOWAIT], .all = all};
}

const char *machine_disk(size_t index)
{
    const setting_list_t *more = &monitor_settings.disks;

    if (index == 0) {
        return log_settings.dir;
    }
    return index <= more->count ? more->at[index - 1] : nullptr;
}

/* Blocks that are reserved for root are neither used nor available, as with df. */
static void measure_disk(const char *path)
{
    struct statvfs disk;

    if (statvfs(path, &disk) == 0) {
        metric_set(METRIC_DISK, LABELS(path, "used"),
                   (int64_t)((disk.f_blocks - disk.f_bfree) * disk.f_frsize));
        metric_set(METRIC_DISK, LABELS(path, "available"),
                   (int64_t)(disk.f_bavail * disk.f_frsize));
    }
}

void machine_measure(void)
{
    int64_t total_kib = 0;
    int64_t available_kib = 0;

    read_numbers("/proc/meminfo", "MemTotal:", &total_kib, 1);
    read_numbers("/proc/meminfo", "MemAvailable:", &available_kib, 1);
    metric_set(METRIC_MEMORY, LABELS("available"), available_kib * (int64_t)KIB);
    metric_set(METRIC_MEMORY, LABELS("used"), (total_kib - available_kib) * (int64_t)KIB);

    for (size_t i = 0; machine_disk(i) != nullptr; i++) {
        measure_disk(machine_disk(i));
    }
}

static double percent_used(series_t used, series_t available)
{
    const int64_t all = used.value + available.value;

    return all > 0 ? 100 * (double)used.value / (double)all : NAN;
}

double machine_memory_percent(void)
{
    return percent_used(metric_get(METRIC_MEMORY, LABELS("used")),
                        metric_get(METRIC_MEMORY, LABELS("available")));
}

double machine_disk_percent(const char *path)
{
    return percent_used(metric_get(METRIC_DISK, LABELS(path, "used")),
                        metric_get(METRIC_DISK, LABELS(path, "available")));
}
