#include "base/crypto.h"

#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/encode.h"
#include "base/host.h"

constexpr int TOKEN_SIZE = 24;
constexpr int SEAL_SIZE = 12;
constexpr int SCRYPT_R = 8;

/* OpenSSL's one-shot calls look the algorithm up each time, which costs more than the hash. */
typedef struct {
    EVP_MD *sha256;
    EVP_MD_CTX *digest;
    EVP_MAC_CTX *signer; /* these two are keyed from the deployment's secret at first use */
    EVP_CIPHER_CTX *cipher;
} contexts_t;

static pthread_once_t contexts_once = PTHREAD_ONCE_INIT;
static pthread_key_t contexts_key;

static void free_contexts(void *data)
{
    contexts_t *contexts = data;

    EVP_CIPHER_CTX_free(contexts->cipher);
    EVP_MAC_CTX_free(contexts->signer);
    EVP_MD_CTX_free(contexts->digest);
    EVP_MD_free(contexts->sha256);
    free(contexts);
}

static void create_contexts_key(void)
{
    pthread_key_create(&contexts_key, free_contexts);
}

static contexts_t *thread_contexts(void)
{
    pthread_once(&contexts_once, create_contexts_key);

    contexts_t *contexts = pthread_getspecific(contexts_key);

    if (contexts == nullptr) {
        contexts = heap_zeroed(1, sizeof(*contexts));
        contexts->sha256 = EVP_MD_fetch(nullptr, "SHA256", nullptr);
        contexts->digest = EVP_MD_CTX_new();
        ENSURE(contexts->sha256 != nullptr && contexts->digest != nullptr);
        pthread_setspecific(contexts_key, contexts);
    }
    return contexts;
}

void crypto_random(void *bytes, size_t size)
{
    const int filled = RAND_bytes(bytes, (int)size);

    ENSURE(filled == 1);
}

uint64_t crypto_random_below(uint64_t limit)
{
    static thread_local uint64_t state;

    if (state == 0) {
        crypto_random(&state, sizeof(state));
    }
    state++;
    return str_hash(STR_OF(state), 0) % limit;
}

str_t crypto_token(arena_t *arena, const char *prefix)
{
    uint8_t bytes[TOKEN_SIZE];
    buf_t token = {.arena = arena};

    crypto_random(bytes, sizeof(bytes));
    buf_add_text(&token, prefix);
    encode_base64url(&token, STR_OF(bytes));
    return str_from(buf_text(&token));
}

digest_t crypto_sha256(str_t bytes)
{
    const contexts_t *contexts = thread_contexts();
    digest_t digest;
    const bool done = EVP_DigestInit_ex2(contexts->digest, contexts->sha256, nullptr) &&
                      EVP_DigestUpdate(contexts->digest, bytes.ptr, bytes.len) &&
                      EVP_DigestFinal_ex(contexts->digest, digest.bytes, nullptr);

    ENSURE(done);
    return digest;
}

digest_t crypto_hmac(str_t key, str_t bytes)
{
    digest_t digest;
    const uint8_t *done = HMAC(thread_contexts()->sha256, key.len > 0 ? key.ptr : "", (int)key.len,
                               (const uint8_t *)bytes.ptr, bytes.len, digest.bytes, nullptr);

    ENSURE(done != nullptr);
    return digest;
}

bool crypto_equal(str_t a, str_t b)
{
    return a.len == b.len && CRYPTO_memcmp(a.ptr, b.ptr, a.len) == 0;
}

bool crypto_scrypt(str_t password, str_t salt, unsigned cost, digest_t *hash)
{
    const uint64_t rounds = (uint64_t)1 << cost;
    const uint64_t most_memory = rounds * SCRYPT_R * 128 + MIB;

    if (!EVP_PBE_scrypt(password.ptr, password.len, (const uint8_t *)salt.ptr, salt.len, rounds,
                        SCRYPT_R, 1, most_memory, hash->bytes, sizeof(hash->bytes))) {
        ERR_clear_error();
        return false;
    }
    return true;
}

static EVP_MAC_CTX *new_signer(void)
{
    const OSSL_PARAM params[] = {OSSL_PARAM_utf8_string(OSSL_MAC_PARAM_DIGEST, "SHA256", 0),
                                 OSSL_PARAM_END};
    const str_t secret = str_from(host_settings.secret);
    EVP_MAC *hmac = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
    EVP_MAC_CTX *signer = EVP_MAC_CTX_new(hmac);
    const bool keyed = secret.len > 0 && signer != nullptr &&
                       EVP_MAC_init(signer, (const uint8_t *)secret.ptr, secret.len, params);

    ENSURE(keyed);
    EVP_MAC_free(hmac);
    return signer;
}

digest_t crypto_sign(str_t purpose, str_t bytes)
{
    contexts_t *contexts = thread_contexts();
    const uint64_t purpose_len = purpose.len;
    digest_t digest;

    if (contexts->signer == nullptr) {
        contexts->signer = new_signer();
    }

    EVP_MAC_CTX *signer = contexts->signer;
    const bool done = EVP_MAC_init(signer, nullptr, 0, nullptr) &&
                      EVP_MAC_update(signer, (const uint8_t *)&purpose_len, sizeof(purpose_len)) &&
                      EVP_MAC_update(signer, (const uint8_t *)purpose.ptr, purpose.len) &&
                      EVP_MAC_update(signer, (const uint8_t *)bytes.ptr, bytes.len) &&
                      EVP_MAC_final(signer, digest.bytes, nullptr, sizeof(digest.bytes));

    ENSURE(done);
    return digest;
}

/* AES-CTR in place, both ways. With the signature as its IV, equal bytes seal alike. */
static void apply_cipher(char *sealed, size_t len)
{
    contexts_t *contexts = thread_contexts();
    uint8_t *bytes = (uint8_t *)sealed + SEAL_SIZE;
    uint8_t iv[16] = {};
    bool done = true;

    if (contexts->cipher == nullptr) {
        const digest_t key = crypto_sign(STR("seal"), STR(""));

        contexts->cipher = EVP_CIPHER_CTX_new();
        done = EVP_EncryptInit_ex2(contexts->cipher, EVP_aes_256_ctr(), key.bytes, iv, nullptr);
    }

    memcpy(iv, sealed, SEAL_SIZE);
    done = done && EVP_EncryptInit_ex2(contexts->cipher, nullptr, nullptr, iv, nullptr) &&
           EVP_EncryptUpdate(contexts->cipher, bytes, &(int){}, bytes, (int)(len - SEAL_SIZE));
    ENSURE(done);
}

void crypto_seal(buf_t *out, str_t purpose, str_t bytes)
{
    const digest_t signature = crypto_sign(purpose, bytes);
    buf_t sealed = {.arena = out->arena};

    buf_add(&sealed, (str_t){(const char *)signature.bytes, SEAL_SIZE});
    buf_add(&sealed, bytes);
    apply_cipher(sealed.ptr, sealed.len);
    encode_base64url(out, buf_str(&sealed));
    buf_free(&sealed);
}

bool crypto_unseal(arena_t *arena, str_t purpose, str_t text, str_t *bytes)
{
    buf_t sealed = {.arena = arena};

    if (!decode_base64(&sealed, text) || sealed.len < SEAL_SIZE) {
        return false;
    }
    apply_cipher(sealed.ptr, sealed.len);
    *bytes = (str_t){sealed.ptr + SEAL_SIZE, sealed.len - SEAL_SIZE};

    const digest_t signature = crypto_sign(purpose, *bytes);

    return CRYPTO_memcmp(signature.bytes, sealed.ptr, SEAL_SIZE) == 0;
}
