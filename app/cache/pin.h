/*
 * Values that a task has just written, so that its reply needs no load. They hold for that task
 * alone, until its next write.
 */
#pragma once

#include "cache/cache.h"

/* Copies the value. */
void pin_put(task_t *task, const cache_kind_t *kind, uint64_t id, str_t value);

/* Gives a private copy, as cache_get() does. */
bool pin_get(task_t *task, const cache_kind_t *kind, uint64_t id, str_t *value);

static inline void pin_forget_all(task_t *task)
{
    task->pins = nullptr;
}
