/* JSON Web Tokens in compact form: HS256, RS256 and ES256. */
#pragma once

#include "http/json.h"

/* A key fixes the algorithm, so a token can never choose a weaker one. Safe from any thread. */
typedef struct jwt_key jwt_key_t;

/* Each of these returns null on failure. Release the key with jwt_key_free(). */
jwt_key_t *jwt_key_from_secret(str_t secret);

/* An RSA key of 2048 bits or more, or a P-256 key: private, public or in a certificate. */
jwt_key_t *jwt_key_from_pem(task_t *task, str_t pem);

/* The public key in one member of a JWK set's `keys`. */
jwt_key_t *jwt_key_from_jwk(task_t *task, json_object *jwk);

void jwt_key_free(jwt_key_t *key);

/* "HS256", "RS256" or "ES256". */
const char *jwt_key_algorithm(const jwt_key_t *key);

/* A token that was read. Nothing in it can be trusted before jwt_verify(). */
typedef struct {
    json_object *header;
    json_object *claims;
    str_t key_id; /* empty if the header has none */
    str_t signed_part;
    str_t signature;
} jwt_t;

/* Fails with PROBLEM_UNAUTHENTICATED. The result borrows `text` and the task's arena. */
[[nodiscard]] bool jwt_parse(task_t *task, str_t text, jwt_t *jwt);

/* Whether `key` signed the token. The claims, `exp` among them, are the caller's to check. */
[[nodiscard]] bool jwt_verify(const jwt_t *jwt, const jwt_key_t *key);

/* Appends a token for `claims`, a JSON object. False if the key is only public. */
[[nodiscard]] bool jwt_sign(buf_t *out, const jwt_key_t *key, const char *key_id, str_t claims);
