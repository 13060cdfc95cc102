/*
 * Bearer secrets: session tokens, server keys and reset codes. A token names its row, so it is
 * found by id, and is sealed, so a made-up one is refused without a look-up. Only its hash is
 * stored.
 */
#pragma once

#include "base/task.h"

typedef struct {
    str_t text;
    uint64_t id;
    digest_t hash;
} token_t;

/* `prefix` tells people and nginx what kind it is. */
token_t token_make(task_t *task, const char *prefix, uint64_t id);

/* False if `text` was not made here with this prefix. */
[[nodiscard]] bool token_read(task_t *task, const char *prefix, str_t text, token_t *token);

static inline bool token_has_hash(const token_t *token, str_t stored)
{
    return crypto_equal(STR_OF(token->hash), stored);
}
