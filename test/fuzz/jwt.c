/* JWTs: any text, any header and claims under a right signature, and keys from a JWK set. */
#include "fuzz.h"

#include "base/encode.h"
#include "http/jwt.h"

#define SECRET STR("the app's secret")

/* Each is a token, a key, or a header and claims on two lines. */
const str_t seeds[] = {
    SEED("eyJhbGciOiJub25lIn0.eyJzdWIiOiI0MiJ9.AAAA"),
    SEED("{\"alg\":\"HS256\",\"kid\":\"k1\"}\n{\"sub\":\"42\",\"exp\":1900000000}"),
    SEED("{\"alg\":\"ES256\",\"crit\":[\"b64\"]}\n{}"),
    SEED("{\"kty\":\"RSA\",\"n\":\"3q2-7w\",\"e\":\"AQAB\"}"),
    SEED("{\"kty\":\"EC\",\"crv\":\"P-256\",\"alg\":\"ES256\"," /* the curve's base point */
         "\"x\":\"axfR8uEsQkf4vOblY6RA8ncDfYEt6zOg9KE5RdiYwpY\","
         "\"y\":\"T-NC4v4af5uO5-tKfA-eFivOM1drMV7Oy7ZAaDe_UfU\"}\n{}"),
    {},
};

static str_t signed_token(task_t *task, str_t header, str_t claims, size_t copies)
{
    buf_t token = {.arena = &task->arena};
    buf_t signature = {.arena = &task->arena};

    encode_base64url(&token, header);
    buf_add_char(&token, '.');
    encode_base64url(&token, claims);

    const digest_t digest = crypto_hmac(SECRET, buf_str(&token));

    for (size_t i = 0; i < copies; i++) {
        buf_add(&signature, STR_OF(digest));
    }
    buf_add_char(&token, '.');
    encode_base64url(&token, buf_str(&signature));
    return buf_str(&token);
}

static bool verifies(task_t *task, str_t text, const jwt_key_t *key)
{
    jwt_t jwt;

    if (!jwt_parse(task, text, &jwt)) {
        ENSURE(task_excuse(task, PROBLEM_UNAUTHENTICATED));
        return false;
    }
    ENSURE(lies_within(jwt.signed_part, text));
    return jwt_verify(&jwt, key);
}

/* Two digests are as long as an ES256 signature. */
static void check_as_key(task_t *task, json_object *jwk, str_t header)
{
    jwt_key_t *key = jwt_key_from_jwk(task, jwk);

    if (key == nullptr) {
        ensure_refused(task);
    } else {
        ENSURE(!verifies(task, signed_token(task, header, STR("{}"), 2), key));
    }
    jwt_key_free(key);
}

static void check(task_t *task, str_t input)
{
    jwt_key_t *key = jwt_key_from_secret(SECRET);
    jwt_key_t *other = jwt_key_from_secret(STR("another"));
    str_t claims = input;
    const str_t header = str_cut(&claims, '\n');
    const str_t token = signed_token(task, header, claims, 1);
    json_object *tree = nullptr;
    const bool has_header = json_parse(task, header, &tree);
    const bool is_right = has_header && str_is(json_str(json_member(tree, "alg")), "HS256") &&
                          json_member(tree, "crit") == nullptr &&
                          json_parse(task, claims, &(json_object *){});

    ENSURE(!verifies(task, input, other) && !verifies(task, token, other));
    ENSURE(verifies(task, token, key) == is_right);
    if (has_header) {
        check_as_key(task, tree, header);
    }
    jwt_key_free(key);
    jwt_key_free(other);
}
