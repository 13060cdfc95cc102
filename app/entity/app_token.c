#include "entity/app_token.h"

#include "cache/cache.h"
#include "entity/app_key.h"
#include "entity/settings.h"
#include "entity/user_ref.h"

/* For clocks that disagree. */
constexpr usec_t LEEWAY = 30 * SECOND;

/* What a token with a good signature says. */
typedef struct {
    usec_t not_before;
    usec_t expires_at;
    char subject[];
} claims_t;

static bool refuse(task_t *task, const char *cause)
{
    return FAIL(task, PROBLEM_UNAUTHENTICATED, "the token %s", cause);
}

static bool names_audience(json_object *audience)
{
    if (!json_object_is_type(audience, json_type_array)) {
        return str_is(json_str(audience), jwt_settings.audience);
    }
    for (size_t i = 0; i < json_object_array_length(audience); i++) {
        if (str_is(json_str(json_object_array_get_idx(audience, i)), jwt_settings.audience)) {
            return true;
        }
    }
    return false;
}

/* 0 for anything but a number of seconds from 1970 to 9999. */
static usec_t time_claim(const jwt_t *jwt, const char *name)
{
    json_object *claim = json_member(jwt->claims, name);
    const bool is_number =
        json_object_is_type(claim, json_type_int) || json_object_is_type(claim, json_type_double);
    const double seconds = is_number ? json_object_get_double(claim) : 0;

    return seconds > 0 && seconds < 253402300800.0 ? (usec_t)seconds * SECOND : 0;
}

static bool read_claims(task_t *task, const jwt_t *jwt, str_t *value)
{
    const claims_t claims = {time_claim(jwt, "nbf"), time_claim(jwt, "exp")};
    json_object *sub = json_member(jwt->claims, "sub");
    const str_t subject =
        json_object_is_type(sub, json_type_int) ? json_compact(sub) : json_str(sub);
    buf_t record = {.arena = &task->arena};

    if (!str_is(json_str(json_member(jwt->claims, "iss")), jwt_settings.issuer)) {
        return refuse(task, "has another issuer");
    }
    if (!names_audience(json_member(jwt->claims, "aud"))) {
        return refuse(task, "is for another audience");
    }
    if (claims.expires_at == 0 || external_id_check(subject) != nullptr) {
        return refuse(task, "needs exp in seconds, and a sub of 1 to 255 bytes");
    }

    buf_add(&record, STR_OF(claims));
    buf_add(&record, subject);
    *value = buf_str(&record);
    return true;
}

/* A public-key check costs more than the rest of a request, so its result is kept. */
static bool verify(task_t *task, const cache_kind_t *, const cache_key_t *keys, size_t count,
                   str_t *values)
{
    jwt_t jwt;

    ENSURE(count == 1);
    return jwt_parse(task, keys[0].name, &jwt) && app_key_verify(task, &jwt) &&
           read_claims(task, &jwt, &values[0]);
}

static const cache_kind_t verified_kind = {.name = "app token", .local_only = true, .load = verify};

bool app_token_verify(task_t *task, str_t text, viewer_t *viewer)
{
    cache_key_t key = cache_key_named(text);
    str_t value;

    if (jwt_settings.issuer == nullptr) {
        return FAIL(task, PROBLEM_UNAUTHENTICATED, "the credential is not valid");
    }

    key.other ^= app_key_generation();
    if (!cache_get(task, &verified_kind, &key, 1, &value)) {
        return false;
    }

    const claims_t *claims = (const claims_t *)value.ptr;
    const usec_t now = clock_now();

    if (now > claims->expires_at + LEEWAY || now < claims->not_before - LEEWAY) {
        return refuse(task, now > claims->expires_at ? "has expired" : "is not valid yet");
    }
    *viewer = (viewer_t){};
    return user_by_external_id(task, (str_t){claims->subject, value.len - sizeof(*claims)}, true,
                               &viewer->user);
}
