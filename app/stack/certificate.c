#include "stack/certificate.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "base/metrics.h"
#include "http/tls.h"
#include "stack/folder.h"
#include "stack/public_settings.h"

#define COPY "conf/certificate.pem"
#define DRAFT COPY ".draft"
#define DIRECTIVES "conf/certificate.conf"
constexpr size_t MAX_FILE = MIB;

/* ACME clients renew with a third of the life left. Half of that is late, up to this much. */
constexpr usec_t LONGEST_NOTICE = 30 * DAY;
constexpr usec_t FLAG_DURATION = 10 * SECOND;

static bool read_pair(task_t *task, str_t *pair)
{
    str_t chain;
    str_t key;

    if (!file_read(task, public_settings.certificate_file, MAX_FILE, &chain) ||
        !file_read(task, public_settings.key_file, MAX_FILE, &key)) {
        return false;
    }
    *pair = str_equal(chain, key) ? chain : str_printf(&task->arena, "%s\n%s", chain.ptr, key.ptr);
    return true;
}

/* Loads the draft as nginx would. Returns what is wrong with it, or null. */
static const char *load(arena_t *arena, SSL_CTX *context)
{
    const char *host = public_settings.host;

    /* An empty password keeps OpenSSL from asking the terminal for one. */
    SSL_CTX_set_default_passwd_cb_userdata(context, "");
    if (SSL_CTX_use_certificate_chain_file(context, DRAFT) != 1) {
        return str_printf(arena, "cannot be read as PEM certificates (%s)",
                          ERR_reason_error_string(ERR_peek_error()))
            .ptr;
    }

    X509 *leaf = SSL_CTX_get0_certificate(context);

    if (SSL_CTX_use_PrivateKey_file(context, DRAFT, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(context) != 1) {
        return str_printf(arena, "needs its own key in %s, as PEM without a password",
                          public_settings.key_file)
            .ptr;
    }
    return X509_check_host(leaf, host, 0, 0, nullptr) == 1 || X509_check_ip_asc(leaf, host, 0) == 1
               ? nullptr
               : str_printf(arena, "is not for %s", host).ptr;
}

static bool is_valid_now(const X509 *leaf)
{
    return X509_cmp_timeframe(nullptr, X509_get0_notBefore(leaf), X509_get0_notAfter(leaf)) == 0;
}

/* 0 if that has come. */
static usec_t start_of(const X509 *leaf)
{
    int days = 0;
    int seconds = 0;

    ASN1_TIME_diff(&days, &seconds, nullptr, X509_get0_notBefore(leaf));
    return days >= 0 && seconds >= 0 ? clock_now() + days * DAY + (seconds + 1) * SECOND : 0;
}

static usec_t time_to_warn(const SSL_CTX *context)
{
    const X509 *leaf = SSL_CTX_get0_certificate(context);
    int days = 0;
    int seconds = 0;

    ASN1_TIME_diff(&days, &seconds, X509_get0_notBefore(leaf), X509_get0_notAfter(leaf));
    return clock_now() + tls_identity_lifetime(context) -
           MIN((days * DAY + seconds * SECOND) / 6, LONGEST_NOTICE);
}

/* An expired one is good enough to start with, since renewing it may need the site to be up. */
static bool check_draft(task_t *task, certificate_t *current, usec_t *warn_from)
{
    SSL_CTX *context = SSL_CTX_new(TLS_server_method());

    ENSURE(context != nullptr);

    const char *flaw = load(&task->arena, context);

    if (flaw == nullptr && current->in_use && !is_valid_now(SSL_CTX_get0_certificate(context))) {
        flaw = "has expired, or is not valid yet";
        current->retry_at = start_of(SSL_CTX_get0_certificate(context));
    }
    if (flaw == nullptr) {
        *warn_from = time_to_warn(context);
    }
    ERR_clear_error();
    SSL_CTX_free(context);
    return flaw == nullptr ||
           FAIL(task, PROBLEM_INVALID_FIELD, "%s %s", public_settings.certificate_file, flaw);
}

static bool take(task_t *task, certificate_t *certificate, str_t pair)
{
    usec_t warn_from = 0;

    /* What a full disk stopped is tried again, and what was judged is not. */
    if (!folder_write(task, DRAFT, pair)) {
        return false;
    }
    if (!check_draft(task, certificate, &warn_from)) {
        certificate->seen = crypto_sha256(pair);
        unlink(DRAFT);
        return false;
    }
    if (rename(DRAFT, COPY) != 0) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot write " COPY ": %s", strerror(errno));
    }
    if (!folder_write(task, DIRECTIVES,
                      STR("ssl_certificate certificate.pem;\n"
                          "ssl_certificate_key certificate.pem;\n"))) {
        return false;
    }

    *certificate =
        (certificate_t){.in_use = true, .seen = crypto_sha256(pair), .warn_from = warn_from};
    return true;
}

static bool is_still_to_come(const certificate_t *certificate)
{
    return !certificate->in_use && public_settings.acme_dir != nullptr &&
           access(public_settings.certificate_file, F_OK) != 0 && errno == ENOENT;
}

bool certificate_open(task_t *task, certificate_t *certificate)
{
    str_t pair;

    return is_still_to_come(certificate)
               ? folder_write(task, DIRECTIVES, STR("ssl_reject_handshake on;\n"))
               : read_pair(task, &pair) && take(task, certificate, pair);
}

bool certificate_watch(task_t *task, certificate_t *certificate)
{
    str_t pair = STR("");

    if (clock_now() >= certificate->warn_from) {
        metric_raise(METRIC_CERTIFICATE_DUE, LABELS(public_settings.host), FLAG_DURATION);
    }
    if (is_still_to_come(certificate)) {
        return false;
    }

    const bool readable = read_pair(task, &pair);
    const digest_t now = crypto_sha256(pair);

    if (str_equal(STR_OF(now), STR_OF(certificate->seen)) &&
        (certificate->retry_at == 0 || clock_now() < certificate->retry_at)) {
        return false;
    }
    certificate->retry_at = 0;
    if (!readable) {
        certificate->seen = now;
    } else if (take(task, certificate, pair)) {
        log_notice("certificate_renewed", "%s is in use", public_settings.certificate_file);
        return true;
    }
    log_problem("certificate_refused", &task->problem);
    return false;
}
