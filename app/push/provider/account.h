/* A provider's keys, and the credential that all of this process's links to it share. */
#pragma once

#include <openssl/types.h>

#include "http/jwt.h"
#include "push/provider/settings.h"

/* It never changes once loaded. */
typedef struct {
    const provider_t *provider;
    const char *url; /* without a slash at the end */
    const char *host;
    const char *authority;
    SSL_CTX *tls; /* for HTTP/2 */

    jwt_key_t *key;
    const char *key_id;
    const char *issuer;
    const char *token_url;
    const char *path; /* of every send, if the vendor has one */
} account_t;

/* Reads a provider's files, unless that was done. Not while its links run. Null on failure. */
const account_t *account_load(task_t *task, const provider_t *provider);

const account_t *account_of(const provider_t *provider);

/* For a vendor's `load`: a copy that lasts as long as the process. */
const char *account_keep(str_t text);

constexpr size_t ACCOUNT_MAX_FILE = 64 * KIB;

/* For a vendor's `load`: takes the private key in `pem`, which came from `path`. */
[[nodiscard]] bool account_take_key(task_t *task, account_t *account, str_t pem,
                                    const char *algorithm, const char *path);

/* Appends a JWT under that key. */
void account_sign(const account_t *account, buf_t *out, const char *key_id, str_t claims);

/* A credential as it comes from the vendor, or from our own key. */
typedef struct {
    buf_t text;      /* the value of the header that carries it */
    usec_t lifetime; /* it is renewed when five sixths have passed */
} grant_t;

/* A link's copy of the shared credential. Zeroed, it is none. */
typedef struct {
    buf_t text;
    uint64_t generation;
    bool proven; /* the vendor has accepted a push with it */
} credential_t;

/*
 * Brings the copy up to date, signing a new credential if that is how the vendor works. False if
 * one must be asked for, and given to credential_store().
 */
[[nodiscard]] bool credential_update(const account_t *account, credential_t *copy);

/* False if the text could not stand in a header. */
[[nodiscard]] bool credential_store(const account_t *account, const grant_t *grant);

void credential_prove(const account_t *account, uint64_t generation);

/*
 * Notes that the vendor refused a credential. False if another would not help, because this one
 * already replaced a refused one and never worked.
 */
bool credential_refuse(const account_t *account, uint64_t generation);
