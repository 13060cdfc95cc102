/*
 * Refuses text that has a listed word or phrase, whatever its letter case or Unicode spelling. In
 * scripts that put spaces between words, only whole words match.
 */
#pragma once

#include "base/field.h"
#include "base/task.h"

/* Reads the file that `word_list` names, if any. Call it before any thread. */
[[nodiscard]] bool word_filter_open(task_t *task);

/* Replaces the list with the lines of `text`. */
[[nodiscard]] bool word_filter_set(task_t *task, str_t text);

bool word_filter_matches(arena_t *arena, str_t text);

/* Checks the fields of `input` that are marked FIELD_PROSE. */
[[nodiscard]] bool word_filter_check(task_t *task, const shape_t *shape, const void *input);
