/* Bytes as text: hex, base64 and percent-encoding. Each function appends to `out`. */
#pragma once

#include "base/buf.h"

/* In lower case. */
void encode_hex(buf_t *out, str_t bytes);

void encode_base64(buf_t *out, str_t bytes);

/* The URL alphabet, without padding. */
void encode_base64url(buf_t *out, str_t bytes);

/* Takes either alphabet, padded or not. */
[[nodiscard]] bool decode_base64(buf_t *out, str_t text);

/* Escapes everything but letters, digits and `-._~`. */
void encode_percent(buf_t *out, str_t bytes);

/* In a form or query string `+` is a space; in a path it is not. */
[[nodiscard]] bool decode_percent(buf_t *out, str_t text, bool plus_is_space);
