/* Short names, and sets of them stored as text with a comma on each side of each: `,beta,vip,`. */
#pragma once

#include "base/field.h"
#include "base/task.h"

constexpr int WORD_MAX_NAME = 100;

/* Whether `word` is one or more ASCII letters, digits and characters of `also`. */
bool word_is_plain(str_t word, const char *also);

/* For field_t's `check`: the name of a topic or a saved audience. */
const char *word_name_check(str_t name);
[[nodiscard]] bool word_require_name(task_t *task, const char *field, str_t name);

/* Only ASCII letters change. */
str_t word_lower(arena_t *arena, str_t word);

/* Adds a word that has no comma, unless it is there. */
void word_set_add(buf_t *set, str_t word);

/* The set of a list's texts. */
str_t word_set_of(arena_t *arena, const value_t *list);

bool word_set_has(str_t set, str_t word);

/* As a JSON array. */
void word_set_emit(buf_t *out, const char *key, str_t set);
