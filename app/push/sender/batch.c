#include "push/sender/batch.h"

#include <stdlib.h>

batch_t *batch_new(void)
{
    batch_t *batch = heap_zeroed(1, sizeof(*batch));

    batch->task.work = WORK_BULK;
    batch->lease = 1 + crypto_random_below(INT64_MAX);
    return batch;
}

void batch_free(batch_t *batch)
{
    arena_free(&batch->loop_arena);
    task_free(&batch->task);
    free(batch);
}

ids_t batch_jobs(arena_t *arena, const batch_t *batch)
{
    ids_t jobs = {};

    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->pieces[i].closed) {
            ids_add(arena, &jobs, batch->pieces[i].slice.job);
        }
    }
    ids_sort_unique(&jobs);
    return jobs;
}

size_t piece_owner_end(const piece_t *piece, size_t first)
{
    size_t end = first + 1;

    while (end < piece->count && piece->deliveries[end].owner == piece->deliveries[first].owner) {
        end++;
    }
    return end;
}

usec_t local_clock_instant(local_clock_t *clock, usec_t wall)
{
    if (clock->asked_wall != wall) {
        clock->asked_wall = wall;
        clock->asked_instant = zone_instant(clock->zone, wall);
    }
    return clock->asked_instant;
}
