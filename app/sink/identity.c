#include "sink/identity.h"

#include <inttypes.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <stdlib.h>

#include "base/file.h"
#include "http/tls.h"
#include "sink/faults.h"
#include "sink/record.h"
#include "stack/folder.h"

constexpr size_t MAX_FILE = 64 * KIB;
#define CERTIFICATE_SECONDS (20L * 365 * 24 * 3600)

identity_t identity;

static arena_t keep;

static str_t take_text(arena_t *arena, BIO *memory)
{
    char *bytes = nullptr;
    const long size = BIO_get_mem_data(memory, &bytes);
    const str_t text = str_copy(arena, (str_t){bytes, (size_t)size});

    BIO_free(memory);
    return text;
}

static X509 *self_signed(EVP_PKEY *key, const char *name)
{
    X509 *certificate = X509_new();
    X509_NAME *subject = X509_get_subject_name(certificate);
    X509_EXTENSION *hosts =
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, "IP:127.0.0.1,DNS:localhost");

    X509_set_version(certificate, X509_VERSION_3);
    ASN1_INTEGER_set_uint64(X509_get_serialNumber(certificate), 1 + crypto_random_below(INT64_MAX));
    X509_gmtime_adj(X509_getm_notBefore(certificate), -DAY / SECOND);
    X509_gmtime_adj(X509_getm_notAfter(certificate), CERTIFICATE_SECONDS);
    X509_NAME_add_entry_by_txt(subject, "CN", MBSTRING_ASC, (const uint8_t *)name, -1, -1, 0);
    X509_set_issuer_name(certificate, subject);
    X509_set_pubkey(certificate, key);
    X509_add_ext(certificate, hosts, -1);
    X509_sign(certificate, key, EVP_sha256());
    X509_EXTENSION_free(hosts);
    return certificate;
}

/* Takes over `key`. With a `name`, a certificate follows it. */
static str_t as_pem(arena_t *arena, EVP_PKEY *key, const char *name)
{
    BIO *memory = BIO_new(BIO_s_mem());

    ENSURE(key != nullptr);
    PEM_write_bio_PrivateKey(memory, key, nullptr, nullptr, 0, nullptr, nullptr);
    if (name != nullptr) {
        X509 *certificate = self_signed(key, name);

        PEM_write_bio_X509(memory, certificate);
        X509_free(certificate);
    }
    EVP_PKEY_free(key);
    return take_text(arena, memory);
}

static str_t new_server(arena_t *arena)
{
    return as_pem(arena, EVP_EC_gen("P-256"), "belfry sink");
}

static str_t new_client(arena_t *arena)
{
    return as_pem(arena, EVP_EC_gen("P-256"), "belfry sink client");
}

static str_t new_apns_key(arena_t *arena)
{
    return as_pem(arena, EVP_EC_gen("P-256"), nullptr);
}

static str_t new_fcm_key(arena_t *arena)
{
    return as_pem(arena, EVP_RSA_gen(2048), nullptr);
}

static str_t new_secret(arena_t *arena)
{
    return crypto_token(arena, "");
}

static const char *path_in(task_t *task, const char *folder, const char *name)
{
    return str_printf(&task->arena, "%s/%s", folder, name).ptr;
}

static bool obtain(task_t *task, const char *path, str_t (*make)(arena_t *), str_t *contents)
{
    return (folder_has(path) || folder_write(task, path, make(&task->arena))) &&
           file_read(task, path, MAX_FILE, contents);
}

static int choose_protocol(SSL *, const uint8_t **chosen, uint8_t *size, const uint8_t *offered,
                           unsigned offered_size, void *)
{
    static const uint8_t ours[] = "\2h2\10http/1.1";

    return SSL_select_next_proto((uint8_t **)chosen, size, ours, sizeof(ours) - 1, offered,
                                 offered_size) == OPENSSL_NPN_NEGOTIATED
               ? SSL_TLSEXT_ERR_OK
               : SSL_TLSEXT_ERR_NOACK;
}

static bool prepare_tls(task_t *task, const char *folder)
{
    const char *server_path = path_in(task, folder, "server.pem");
    const char *client_path = path_in(task, folder, "client.pem");
    str_t server;
    str_t client;

    identity.tls = SSL_CTX_new(TLS_server_method());
    if (!obtain(task, server_path, new_server, &server) ||
        !obtain(task, client_path, new_client, &client) ||
        !tls_use_identity(task, identity.tls, server_path, nullptr)) {
        return false;
    }

    SSL_CTX_set_min_proto_version(identity.tls, TLS1_2_VERSION);
    SSL_CTX_set_alpn_select_cb(identity.tls, choose_protocol, nullptr);
    SSL_CTX_set_verify(identity.tls, SSL_VERIFY_PEER, nullptr);
    SSL_CTX_set_session_id_context(identity.tls, (const uint8_t *)"sink", 4);
    SSL_CTX_load_verify_file(identity.tls, client_path);

    BIO *memory = BIO_new(BIO_s_mem());

    PEM_write_bio_X509(memory, SSL_CTX_get0_certificate(identity.tls));
    return folder_write(task, path_in(task, folder, "ca.pem"), take_text(&task->arena, memory));
}

static bool write_service_account(task_t *task, const char *folder, str_t key)
{
    buf_t out = {.arena = &task->arena};

    emit_open(&out, nullptr, '{');
    emit_text(&out, "type", "service_account");
    emit_text(&out, "project_id", SINK_PROJECT);
    emit_text(&out, "client_email", SINK_EMAIL);
    emit_text(&out, "private_key_id", "sink");
    emit_str(&out, "private_key", key);
    emit_text(&out, "token_uri", path_in(task, identity.url, "token"));
    emit_close(&out, '}');
    return folder_write(task, path_in(task, folder, "fcm.json"), buf_str(&out));
}

static void add_section(buf_t *out, provider_type_t type)
{
    const char *name = provider_type_names[type];

    buf_printf(out, "\n[provider.%s]\ntype = %s\nurl = %s%s\nca_file = ca.pem\n", name, name,
               identity.url, type == PROVIDER_WEBHOOK ? "/webhook" : "");
    if (type != PROVIDER_APNS && type != PROVIDER_FCM) {
        buf_printf(out, "secret = %s\n", identity.secret);
    }
}

static bool write_providers(task_t *task, const char *folder)
{
    static const char *const own_keys[PROVIDER_TYPES] = {
        [PROVIDER_APNS] = "key_file = apns.p8\nkey_id = " SINK_APNS_KEY_ID
                          "\nteam_id = " SINK_APNS_TEAM_ID "\ntopic = " SINK_APP "\n",
        [PROVIDER_FCM] = "service_account_file = fcm.json\n",
        [PROVIDER_XIAOMI] = "package = " SINK_APP "\n",
        [PROVIDER_GETUI] = "app_id = " SINK_APP_ID "\napp_key = " SINK_APP_KEY "\n",
        [PROVIDER_JPUSH] = "app_key = " SINK_APP_KEY "\n",
        [PROVIDER_HUAWEI] = "app_id = " SINK_APP_ID "\n",
    };
    buf_t out = {.arena = &task->arena};

    buf_add_text(&out, "; Written by `belfry sink` at each start. No push reaches a phone.\n");
    for (provider_type_t type = 0; type < PROVIDER_TYPES; type++) {
        add_section(&out, type);
        buf_add_text(&out, own_keys[type]);
        if (type == PROVIDER_HUAWEI) {
            buf_printf(&out, "token_url = %s/oauth2/v3/token\n", identity.url);
        }
    }
    return folder_write(task, path_in(task, folder, "providers.conf"), buf_str(&out));
}

bool identity_prepare(task_t *task, const char *folder, uint16_t port)
{
    str_t secret;
    str_t apns_key;
    str_t fcm_key;

    if (!folder_make(task, folder) || !prepare_tls(task, folder) ||
        !obtain(task, path_in(task, folder, "secret"), new_secret, &secret) ||
        !obtain(task, path_in(task, folder, "apns.p8"), new_apns_key, &apns_key) ||
        !obtain(task, path_in(task, folder, "fcm.pem"), new_fcm_key, &fcm_key)) {
        return false;
    }

    identity.url = str_printf(&keep, "https://127.0.0.1:%u", port).ptr;
    identity.secret = str_copy(&keep, str_trim(secret)).ptr;
    identity.apns_key = jwt_key_from_pem(task, apns_key);
    identity.fcm_key = jwt_key_from_pem(task, fcm_key);
    return identity.apns_key != nullptr && identity.fcm_key != nullptr &&
           write_service_account(task, folder, fcm_key) && write_providers(task, folder);
}

/* About as long as the real ones, with the slash that Huawei's have. */
str_t identity_grant(const sink_call_t *call)
{
    const char *secret = identity.secret;

    tally.sign_ins++;
    return str_printf(&call->task->arena, "%" PRIu64 ".%" PRId64 ".%s.%s/%s%s%s", conditions.epoch,
                      call->now + conditions.token_lifetime, provider_type_names[call->vendor],
                      secret, secret, secret, secret);
}

bool identity_honours(const sink_call_t *call, str_t token)
{
    uint64_t epoch = 0;
    int64_t expiry = 0;

    return str_to_u64(str_cut(&token, '.'), &epoch) && epoch >= conditions.epoch &&
           str_to_i64(str_cut(&token, '.'), &expiry) && expiry > call->now &&
           str_is(str_cut(&token, '.'), provider_type_names[call->vendor]) &&
           str_is(str_cut(&token, '/'), identity.secret);
}
