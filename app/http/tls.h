/* TLS for HTTP/2 on an event loop, through OpenSSL. */
#pragma once

#include <event2/bufferevent.h>
#include <openssl/ssl.h>

#include "base/task.h"

/* Checks servers against `ca_file`, or the system's roots if that is null. Null on failure. */
SSL_CTX *tls_client_context(task_t *task, const char *ca_file);

/* Presents the certificate and key in a PEM or PKCS #12 file. `password` may be null. */
[[nodiscard]] bool tls_use_identity(task_t *task, SSL_CTX *context, const char *path,
                                    const char *password);

/* How long that certificate is still valid; negative once it has expired. */
usec_t tls_identity_lifetime(const SSL_CTX *context);

/* Each takes over a connected socket. The server's certificate must name `host`. */
struct bufferevent *tls_connect(struct event_base *base, SSL_CTX *context, int fd,
                                const char *host);
struct bufferevent *tls_accept(struct event_base *base, SSL_CTX *context, int fd);

/* After the handshake. */
bool tls_speaks_h2(struct bufferevent *socket);

/* Why a socket failed, and whether one side refused the other's certificate. */
const char *tls_failure(struct bufferevent *socket, bool *about_certificate);
