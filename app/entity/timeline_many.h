/*
 * Merges the timelines of thousands of owners, by reading only those that can reach the slice.
 *
 * `owners` are sorted. For each, `firsts` has the time of its first entry in the span's direction:
 * the span's own time where only that bound is known, and 0 where there is none.
 */
#pragma once

#include "entity/timeline.h"

/* Finds the firsts of the `uncertain` among the owners, with one index probe each. */
[[nodiscard]] bool timeline_probe(task_t *task, const timeline_t *timeline, ids_t owners,
                                  ids_t uncertain, const span_t *span, usec_t *firsts);

/* The slice may be short without having ended. */
[[nodiscard]] bool timeline_read_nearest(task_t *task, const timeline_t *timeline, ids_t owners,
                                         const usec_t *firsts, const span_t *span, slice_t *slice);
