/* The last defence against a secret in a place where nobody expected one. */
#pragma once

#include "base/buf.h"

#define LOG_REMOVED "[removed]"

/*
 * Writes a member with about `most` bytes of `text`, less anything that looks like a token or key:
 * a run of 32 or more letters, digits and `+-=_` that is neither a UUID nor a snake_case name.
 */
void log_emit_scrubbed(buf_t *line, const char *key, str_t text, size_t most);
