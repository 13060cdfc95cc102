/* Randomness, digests and signatures under a shared key, through OpenSSL. */
#pragma once

#include "base/buf.h"

typedef struct {
    uint8_t bytes[32];
} digest_t;

void crypto_random(void *bytes, size_t size);

/* A random number from 0 to `limit` - 1, for jitter and spreading. */
uint64_t crypto_random_below(uint64_t limit);

/* `prefix` and 192 random bits as URL-safe text. */
str_t crypto_token(arena_t *arena, const char *prefix);

digest_t crypto_sha256(str_t bytes);
digest_t crypto_hmac(str_t key, str_t bytes);

/* Compares in a time that does not depend on where the two differ. */
bool crypto_equal(str_t a, str_t b);

/* scrypt with N = 2^`cost`, r = 8 and p = 1. It takes 2^`cost` KiB of memory. */
[[nodiscard]] bool crypto_scrypt(str_t password, str_t salt, unsigned cost, digest_t *hash);

/* An HMAC under the deployment's secret. `purpose` keeps one use from standing in for another. */
digest_t crypto_sign(str_t purpose, str_t bytes);

/* Appends `bytes` as URL-safe text that clients can neither read nor forge. */
void crypto_seal(buf_t *out, str_t purpose, str_t bytes);

/* Gives back the bytes, if `text` was sealed for this purpose. */
[[nodiscard]] bool crypto_unseal(arena_t *arena, str_t purpose, str_t text, str_t *bytes);
