#include "http/tls.h"

#include <event2/bufferevent_ssl.h>
#include <openssl/err.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>
#include <openssl/x509v3.h>

#include "base/file.h"

constexpr size_t MAX_IDENTITY_FILE = MIB;
constexpr size_t MAX_WRITE = 256 * KIB; /* in one turn of the loop */

/* The first error is the cause; the rest say who noticed. */
static const char *take_error(void)
{
    const unsigned long error = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(error) ? strerror(ERR_GET_REASON(error)) : ERR_reason_error_string(error);

    ERR_clear_error();
    return reason != nullptr ? reason : "unknown error";
}

SSL_CTX *tls_client_context(task_t *task, const char *ca_file)
{
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());

    ENSURE(context != nullptr);
    SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_alpn_protos(context, (const uint8_t *)"\2h2", 3);
    if (ca_file != nullptr ? SSL_CTX_load_verify_file(context, ca_file)
                           : SSL_CTX_set_default_verify_paths(context)) {
        return context;
    }
    task_set_problem(task, PROBLEM_INVALID_FIELD, nullptr, "cannot read roots from %s: %s",
                     ca_file != nullptr ? ca_file : "the system", take_error());
    SSL_CTX_free(context);
    return nullptr;
}

static bool use_pem(SSL_CTX *context, const char *path, const char *password)
{
    SSL_CTX_set_default_passwd_cb_userdata(context, (void *)password);
    return SSL_CTX_use_certificate_chain_file(context, path) == 1 &&
           SSL_CTX_use_PrivateKey_file(context, path, SSL_FILETYPE_PEM) == 1;
}

static bool use_pkcs12(SSL_CTX *context, str_t contents, const char *password)
{
    const uint8_t *bytes = (const uint8_t *)contents.ptr;
    PKCS12 *bundle = d2i_PKCS12(nullptr, &bytes, (long)contents.len);
    EVP_PKEY *key = nullptr;
    X509 *certificate = nullptr;
    STACK_OF(X509) *chain = nullptr;

    /* Apple's Keychain exports with RC2, which OpenSSL 3 keeps among its legacy ciphers. */
    OSSL_PROVIDER *legacy = OSSL_PROVIDER_try_load(nullptr, "legacy", 1);
    const bool used = bundle != nullptr &&
                      PKCS12_parse(bundle, password, &key, &certificate, &chain) &&
                      key != nullptr && certificate != nullptr &&
                      SSL_CTX_use_cert_and_key(context, certificate, key, chain, 1) == 1;

    sk_X509_pop_free(chain, X509_free);
    X509_free(certificate);
    EVP_PKEY_free(key);
    PKCS12_free(bundle);
    if (legacy != nullptr) {
        OSSL_PROVIDER_unload(legacy);
    }
    return used;
}

bool tls_use_identity(task_t *task, SSL_CTX *context, const char *path, const char *password)
{
    str_t contents;

    if (!file_read(task, path, MAX_IDENTITY_FILE, &contents)) {
        return false;
    }
    password = password != nullptr ? password : "";
    if (str_contains(contents, STR("-----BEGIN ")) ? use_pem(context, path, password)
                                                   : use_pkcs12(context, contents, password)) {
        return true;
    }
    return FAIL(task, PROBLEM_INVALID_FIELD,
                "%s must hold a certificate and its private key, under the password given: %s",
                path, take_error());
}

usec_t tls_identity_lifetime(const SSL_CTX *context)
{
    int days = 0;
    int seconds = 0;

    ASN1_TIME_diff(&days, &seconds, nullptr, X509_get0_notAfter(SSL_CTX_get0_certificate(context)));
    return days * DAY + seconds * SECOND;
}

static struct bufferevent *wrap(struct event_base *base, SSL *ssl, int fd,
                                enum bufferevent_ssl_state state)
{
    struct bufferevent *socket =
        bufferevent_openssl_socket_new(base, fd, ssl, state, BEV_OPT_CLOSE_ON_FREE);

    ENSURE(socket != nullptr);
    bufferevent_openssl_set_allow_dirty_shutdown(socket, 1);
    bufferevent_set_max_single_write(socket, MAX_WRITE);
    return socket;
}

struct bufferevent *tls_connect(struct event_base *base, SSL_CTX *context, int fd, const char *host)
{
    SSL *ssl = SSL_new(context);

    ENSURE(ssl != nullptr);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) != 1) {
        const bool named = SSL_set1_host(ssl, host) == 1;

        ENSURE(named);
        SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
        SSL_set_tlsext_host_name(ssl, host);
    }
    return wrap(base, ssl, fd, BUFFEREVENT_SSL_CONNECTING);
}

struct bufferevent *tls_accept(struct event_base *base, SSL_CTX *context, int fd)
{
    return wrap(base, SSL_new(context), fd, BUFFEREVENT_SSL_ACCEPTING);
}

bool tls_speaks_h2(struct bufferevent *socket)
{
    const uint8_t *protocol = nullptr;
    unsigned size = 0;

    SSL_get0_alpn_selected(bufferevent_openssl_get_ssl(socket), &protocol, &size);
    return str_equal((str_t){(const char *)protocol, size}, STR("h2"));
}

/* Null unless the error says more than that the peer went away. */
static const char *telling_reason(unsigned long error)
{
    return ERR_GET_LIB(error) == ERR_LIB_SSL &&
                   ERR_GET_REASON(error) != SSL_R_UNEXPECTED_EOF_WHILE_READING
               ? ERR_reason_error_string(error)
               : nullptr;
}

/* In TLS 1.3 our certificate is refused after the handshake, so a write may fail first. */
static const char *unread_alert(SSL *ssl)
{
    char byte = 0;

    ERR_clear_error();

    const char *reason = SSL_peek(ssl, &byte, 1) <= 0 ? telling_reason(ERR_get_error()) : nullptr;

    ERR_clear_error();
    return reason;
}

const char *tls_failure(struct bufferevent *socket, bool *about_certificate)
{
    SSL *ssl = bufferevent_openssl_get_ssl(socket);
    const long verification = SSL_get_verify_result(ssl);
    const char *why =
        verification != X509_V_OK ? X509_verify_cert_error_string(verification) : nullptr;

    for (unsigned long error;
         why == nullptr && (error = bufferevent_get_openssl_error(socket)) != 0;) {
        why = telling_reason(error);
    }
    if (why == nullptr && SSL_is_init_finished(ssl)) {
        why = unread_alert(ssl);
    }
    if (why == nullptr) {
        why = "the connection was lost";
    }
    *about_certificate = verification != X509_V_OK || strstr(why, "certificate") != nullptr ||
                         strstr(why, "unknown ca") != nullptr;
    return why;
}
