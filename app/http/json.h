/* Parses JSON with json-c, strictly. Other modules walk the tree with json-c's own getters. */
#pragma once

#include <json-c/json.h>

#include "base/task.h"

/*
 * Parses one object. The tree is released with the task's arena.
 *
 * What json-c would let through or quietly change is refused with its cause: bad UTF-8, NaN, single
 * quotes, lone surrogates, repeated keys, NUL in a key, integers beyond 64 bits.
 */
[[nodiscard]] bool json_parse(task_t *task, str_t text, json_object **tree);

/* A string's bytes, which live as long as the tree. Empty for any other type. */
str_t json_str(json_object *value);

/* A member of an object, or null: also when `object` is null or no object. */
json_object *json_member(json_object *object, const char *key);

/* A value as JSON without spaces, which lives as long as the tree. */
str_t json_compact(json_object *value);
