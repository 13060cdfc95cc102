/*
 * Rows whose effect depends on their order. They are gathered from all the files and then written
 * by their time, as if they were happening again. Rows of one time keep the order in which they
 * came.
 */
#pragma once

#include "import/tally.h"

typedef struct replay replay_t;

/* It lives until the task is reset. Null on failure. */
replay_t *replay_open(task_t *task, const import_kind_t *kind);

/* Says whose rows come next. It is copied. */
void replay_begin_file(replay_t *replay, const origin_t *origin);

[[nodiscard]] bool replay_add(task_t *task, replay_t *replay, uint64_t line, const void *row);

/* Writes them all. Batches that were written before a failure stay. */
[[nodiscard]] bool replay_run(task_t *task, replay_t *replay, import_tally_t *tally);
