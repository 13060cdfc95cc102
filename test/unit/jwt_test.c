#include "support.h"

#include "http/jwt.h"

#include <openssl/pem.h>

#define CLAIMS STR("{\"sub\":\"42\"}")

static jwt_key_t *key_from(EVP_PKEY *pair, bool with_private)
{
    BIO *memory = BIO_new(BIO_s_mem());
    char *pem = nullptr;

    assert_true(with_private
                    ? PEM_write_bio_PrivateKey(memory, pair, nullptr, nullptr, 0, nullptr, nullptr)
                    : PEM_write_bio_PUBKEY(memory, pair));

    const long size = BIO_get_mem_data(memory, &pem);
    jwt_key_t *key = jwt_key_from_pem(&own_task, (str_t){pem, (size_t)size});

    BIO_free(memory);
    return key;
}

static bool verifies(str_t text, const jwt_key_t *key)
{
    jwt_t jwt;

    return jwt_parse(&own_task, text, &jwt) && jwt_verify(&jwt, key);
}

/* About one signature in 128 has a half with a leading zero byte. */
TEST(every_es256_signature_has_64_bytes_and_verifies)
{
    EVP_PKEY *pair = EVP_EC_gen("P-256");
    jwt_key_t *private_key = key_from(pair, true);
    jwt_key_t *public_key = key_from(pair, false);

    for (int i = 0; i < 1000; i++) {
        buf_t token = {.arena = &own_task.arena};
        jwt_t jwt;

        assert_true(jwt_sign(&token, private_key, "k1", CLAIMS));
        assert_true(jwt_parse(&own_task, buf_str(&token), &jwt));
        assert_int_equal(jwt.signature.len, 64);
        assert_true(str_is(jwt.key_id, "k1") && jwt_verify(&jwt, public_key));
        task_reset(&own_task);
    }
    assert_false(jwt_sign(&(buf_t){.arena = &own_task.arena}, public_key, nullptr, CLAIMS));

    jwt_key_free(private_key);
    jwt_key_free(public_key);
    EVP_PKEY_free(pair);
}

TEST(a_token_verifies_only_whole_and_under_its_own_key)
{
    EVP_PKEY *pairs[] = {EVP_EC_gen("P-256"), EVP_EC_gen("P-256"), EVP_RSA_gen(2048)};
    jwt_key_t *keys[] = {key_from(pairs[0], true), key_from(pairs[1], true),
                         key_from(pairs[2], true), jwt_key_from_secret(STR("one")),
                         jwt_key_from_secret(STR("two"))};

    for (size_t signer = 0; signer < COUNT_OF(keys); signer++) {
        buf_t token = {.arena = &own_task.arena};

        assert_true(jwt_sign(&token, keys[signer], nullptr, CLAIMS));
        for (size_t checker = 0; checker < COUNT_OF(keys); checker++) {
            assert_int_equal(verifies(buf_str(&token), keys[checker]), signer == checker);
        }

        /* The last character of base64 has bits that count for nothing. */
        for (size_t i = 0; i + 1 < token.len; i++) {
            const char kept = token.ptr[i];

            token.ptr[i] = kept == 'A' ? 'w' : 'A';
            assert_false(verifies(buf_str(&token), keys[signer]));
            token.ptr[i] = kept;
            assert_false(verifies((str_t){token.ptr, i}, keys[signer]));
        }
    }

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        jwt_key_free(keys[i]);
        EVP_PKEY_free(i < COUNT_OF(pairs) ? pairs[i] : nullptr);
    }
}

TEST(weak_and_broken_keys_are_refused)
{
    EVP_PKEY *pairs[] = {EVP_RSA_gen(1024), EVP_EC_gen("P-384")};
    json_object *jwk = nullptr;

    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        assert_null(key_from(pairs[i], false));
        EVP_PKEY_free(pairs[i]);
    }
    assert_null(jwt_key_from_pem(&own_task, STR("")));
    assert_true(json_parse(
        &own_task, STR("{\"kty\":\"EC\",\"crv\":\"P-256\",\"x\":\"AQ\",\"y\":\"AQ\"}"), &jwk));
    assert_null(jwt_key_from_jwk(&own_task, jwk));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(every_es256_signature_has_64_bytes_and_verifies),
        CASE(a_token_verifies_only_whole_and_under_its_own_key),
        CASE(weak_and_broken_keys_are_refused),
    };

    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
