#include "http/jwt.h"

#include <openssl/core_names.h>
#include <openssl/decoder.h>
#include <openssl/ec.h>
#include <openssl/err.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <stdlib.h>

#include "base/emit.h"
#include "base/encode.h"

constexpr int MAX_TOKEN = 16 * 1024;
constexpr int MIN_RSA_BITS = 2048;
constexpr int MAX_SIGNATURE = 2048;
constexpr int P256_SIZE = 32; /* of a coordinate, and of each half of a signature */

struct jwt_key {
    EVP_PKEY *pair; /* Null for a shared secret */
    buf_t secret;
};

static bool is_elliptic(const jwt_key_t *key)
{
    return EVP_PKEY_get_base_id(key->pair) == EVP_PKEY_EC;
}

const char *jwt_key_algorithm(const jwt_key_t *key)
{
    if (key->pair == nullptr) {
        return "HS256";
    }
    return is_elliptic(key) ? "ES256" : "RS256";
}

jwt_key_t *jwt_key_from_secret(str_t secret)
{
    jwt_key_t *key = heap_zeroed(1, sizeof(*key));

    buf_add(&key->secret, secret);
    return key;
}

static bool is_usable(const EVP_PKEY *pair)
{
    char group[32];

    if (EVP_PKEY_get_base_id(pair) == EVP_PKEY_RSA) {
        return EVP_PKEY_get_bits(pair) >= MIN_RSA_BITS;
    }
    return EVP_PKEY_get_group_name(pair, group, sizeof(group), nullptr) &&
           strcmp(group, SN_X9_62_prime256v1) == 0;
}

/* Takes over `pair`, which is null if it could not be read from its `format`. */
static jwt_key_t *adopt(task_t *task, EVP_PKEY *pair, const char *format)
{
    const bool usable = pair != nullptr && is_usable(pair);

    ERR_clear_error();
    if (!usable) {
        task_set_problem(task, PROBLEM_INVALID_FIELD, nullptr,
                         "expected an RSA key of 2048 bits or more, or a P-256 key, as %s", format);
        EVP_PKEY_free(pair);
        return nullptr;
    }

    jwt_key_t *key = heap_zeroed(1, sizeof(*key));

    key->pair = pair;
    return key;
}

jwt_key_t *jwt_key_from_pem(task_t *task, str_t pem)
{
    BIO *source = BIO_new_mem_buf(pem.len > 0 ? pem.ptr : "", (int)pem.len);

    /* The empty password keeps OpenSSL from asking for one at the terminal. */
    EVP_PKEY *pair = PEM_read_bio_PrivateKey(source, nullptr, nullptr, "");

    if (pair == nullptr && BIO_reset(source) > 0) {
        pair = PEM_read_bio_PUBKEY(source, nullptr, nullptr, "");
    }
    if (pair == nullptr && BIO_reset(source) > 0) {
        X509 *certificate = PEM_read_bio_X509(source, nullptr, nullptr, "");

        pair = certificate != nullptr ? X509_get_pubkey(certificate) : nullptr;
        X509_free(certificate);
    }
    BIO_free(source);
    return adopt(task, pair, "PEM without a password");
}

static EVP_PKEY *public_key_from(const char *type, OSSL_PARAM_BLD *builder)
{
    OSSL_PARAM *params = OSSL_PARAM_BLD_to_param(builder);
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr);
    EVP_PKEY *pair = nullptr;

    if (params != nullptr && EVP_PKEY_fromdata_init(context) == 1) {
        EVP_PKEY_fromdata(context, &pair, EVP_PKEY_PUBLIC_KEY, params);
    }
    EVP_PKEY_CTX_free(context);
    OSSL_PARAM_free(params);
    return pair;
}

static bool decode_member(buf_t *out, json_object *jwk, const char *name)
{
    const str_t text = json_str(json_member(jwk, name));

    return text.len > 0 && decode_base64(out, text);
}

static EVP_PKEY *rsa_from_jwk(arena_t *arena, json_object *jwk, OSSL_PARAM_BLD *builder)
{
    buf_t n = {.arena = arena};
    buf_t e = {.arena = arena};

    if (!decode_member(&n, jwk, "n") || !decode_member(&e, jwk, "e")) {
        return nullptr;
    }

    BIGNUM *modulus = BN_bin2bn((const uint8_t *)n.ptr, (int)n.len, nullptr);
    BIGNUM *exponent = BN_bin2bn((const uint8_t *)e.ptr, (int)e.len, nullptr);

    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_N, modulus);
    OSSL_PARAM_BLD_push_BN(builder, OSSL_PKEY_PARAM_RSA_E, exponent);

    EVP_PKEY *pair = public_key_from("RSA", builder);

    BN_free(modulus);
    BN_free(exponent);
    return pair;
}

static EVP_PKEY *p256_from_jwk(arena_t *arena, json_object *jwk, OSSL_PARAM_BLD *builder)
{
    buf_t point = {.arena = arena};

    buf_add_char(&point, POINT_CONVERSION_UNCOMPRESSED);
    if (!str_is(json_str(json_member(jwk, "crv")), "P-256") || !decode_member(&point, jwk, "x") ||
        !decode_member(&point, jwk, "y")) {
        return nullptr;
    }
    OSSL_PARAM_BLD_push_utf8_string(builder, OSSL_PKEY_PARAM_GROUP_NAME, SN_X9_62_prime256v1, 0);
    OSSL_PARAM_BLD_push_octet_string(builder, OSSL_PKEY_PARAM_PUB_KEY, point.ptr, point.len);
    return public_key_from("EC", builder);
}

jwt_key_t *jwt_key_from_jwk(task_t *task, json_object *jwk)
{
    const str_t type = json_str(json_member(jwk, "kty"));
    OSSL_PARAM_BLD *builder = OSSL_PARAM_BLD_new();
    EVP_PKEY *pair = nullptr;

    if (str_is(type, "RSA")) {
        pair = rsa_from_jwk(&task->arena, jwk, builder);
    } else if (str_is(type, "EC")) {
        pair = p256_from_jwk(&task->arena, jwk, builder);
    }
    OSSL_PARAM_BLD_free(builder);
    return adopt(task, pair, "a JWK");
}

void jwt_key_free(jwt_key_t *key)
{
    if (key != nullptr) {
        EVP_PKEY_free(key->pair);
        buf_free(&key->secret);
        free(key);
    }
}

static bool parse_part(task_t *task, str_t text, json_object **tree)
{
    buf_t json = {.arena = &task->arena};

    return decode_base64(&json, text) && json_parse(task, buf_str(&json), tree);
}

bool jwt_parse(task_t *task, str_t text, jwt_t *jwt)
{
    str_t rest = text;
    const str_t header = str_cut(&rest, '.');
    const str_t claims = str_cut(&rest, '.');
    buf_t signature = {.arena = &task->arena};

    if (text.len > MAX_TOKEN || rest.len == 0 || !parse_part(task, header, &jwt->header) ||
        !parse_part(task, claims, &jwt->claims) || !decode_base64(&signature, rest)) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the token is not a signed JWT");
    }
    if (json_member(jwt->header, "crit") != nullptr) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the JWT depends on an unknown extension");
    }
    jwt->key_id = json_str(json_member(jwt->header, "kid"));
    jwt->signed_part = (str_t){text.ptr, header.len + 1 + claims.len};
    jwt->signature = buf_str(&signature);
    return true;
}

/* A JWT holds an ES256 signature as two numbers of fixed size; OpenSSL wants DER. */
static size_t raw_to_der(str_t raw, uint8_t der[MAX_SIGNATURE])
{
    const uint8_t *bytes = (const uint8_t *)raw.ptr;

    if (raw.len != (size_t)2 * P256_SIZE) {
        return 0;
    }

    ECDSA_SIG *numbers = ECDSA_SIG_new();

    ECDSA_SIG_set0(numbers, BN_bin2bn(bytes, P256_SIZE, nullptr),
                   BN_bin2bn(bytes + P256_SIZE, P256_SIZE, nullptr));

    const int size = i2d_ECDSA_SIG(numbers, &der);

    ECDSA_SIG_free(numbers);
    return (size_t)MAX(size, 0);
}

static size_t der_to_raw(uint8_t signature[MAX_SIGNATURE], size_t size)
{
    const uint8_t *der = signature;
    ECDSA_SIG *numbers = d2i_ECDSA_SIG(nullptr, &der, (long)size);

    ENSURE(numbers != nullptr);
    BN_bn2binpad(ECDSA_SIG_get0_r(numbers), signature, P256_SIZE);
    BN_bn2binpad(ECDSA_SIG_get0_s(numbers), signature + P256_SIZE, P256_SIZE);
    ECDSA_SIG_free(numbers);
    return (size_t)2 * P256_SIZE;
}

bool jwt_verify(const jwt_t *jwt, const jwt_key_t *key)
{
    uint8_t der[MAX_SIGNATURE];
    str_t signature = jwt->signature;

    if (!str_is(json_str(json_member(jwt->header, "alg")), jwt_key_algorithm(key))) {
        return false;
    }
    if (key->pair == nullptr) {
        const digest_t expected = crypto_hmac(buf_str(&key->secret), jwt->signed_part);

        return crypto_equal(STR_OF(expected), signature);
    }
    if (is_elliptic(key)) {
        signature = (str_t){(const char *)der, raw_to_der(signature, der)};
    }

    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const bool valid =
        EVP_DigestVerifyInit(context, nullptr, EVP_sha256(), nullptr, key->pair) == 1 &&
        EVP_DigestVerify(context, (const uint8_t *)signature.ptr, signature.len,
                         (const uint8_t *)jwt->signed_part.ptr, jwt->signed_part.len) == 1;

    EVP_MD_CTX_free(context);
    ERR_clear_error();
    return valid;
}

/* Returns the signature's size, or 0. */
static size_t sign(const jwt_key_t *key, str_t bytes, uint8_t signature[MAX_SIGNATURE])
{
    size_t size = MAX_SIGNATURE;

    if (key->pair == nullptr) {
        const digest_t digest = crypto_hmac(buf_str(&key->secret), bytes);

        memcpy(signature, &digest, sizeof(digest));
        return sizeof(digest);
    }

    EVP_MD_CTX *context = EVP_MD_CTX_new();
    const bool done =
        EVP_DigestSignInit(context, nullptr, EVP_sha256(), nullptr, key->pair) == 1 &&
        EVP_DigestSign(context, signature, &size, (const uint8_t *)bytes.ptr, bytes.len) == 1;

    EVP_MD_CTX_free(context);
    ERR_clear_error();
    if (!done) {
        return 0;
    }
    return is_elliptic(key) ? der_to_raw(signature, size) : size;
}

bool jwt_sign(buf_t *out, const jwt_key_t *key, const char *key_id, str_t claims)
{
    const size_t start = out->len;
    uint8_t signature[MAX_SIGNATURE];
    buf_t header = {};

    emit_open(&header, nullptr, '{');
    emit_text(&header, "alg", jwt_key_algorithm(key));
    emit_text(&header, "typ", "JWT");
    if (key_id != nullptr) {
        emit_text(&header, "kid", key_id);
    }
    emit_close(&header, '}');

    encode_base64url(out, buf_str(&header));
    buf_add_char(out, '.');
    encode_base64url(out, claims);
    buf_free(&header);

    const size_t size = sign(key, (str_t){out->ptr + start, out->len - start}, signature);

    buf_add_char(out, '.');
    encode_base64url(out, (str_t){(const char *)signature, size});
    return size > 0;
}
