/* The token by which a client makes any host show it its own writes. */
#pragma once

#include "base/buf.h"
#include "base/task.h"

/* Appends a token that stands for the task's writes, and for all that it found. */
void seen_emit(buf_t *out, const task_t *task);

/* Makes the task's reads reflect what such a token stands for. False if it is none. */
[[nodiscard]] bool seen_require(task_t *task, str_t token);
