/* The host's CPU, memory and disks. */
#pragma once

#include "base/task.h"

/* Since boot, over all cores, in the kernel's ticks. Zero if the kernel does not tell. */
typedef struct {
    int64_t busy;
    int64_t all;
} cpu_time_t;

cpu_time_t machine_cpu_time(void);

/* Sets the gauges of memory and disks. It waits as long as a stalled disk makes it. */
void machine_measure(void);

/* From those gauges; NAN before they are set. */
double machine_memory_percent(void);
double machine_disk_percent(const char *path);

/* The folders whose disks are watched, from 0 on. Null past the last. */
const char *machine_disk(size_t index);
