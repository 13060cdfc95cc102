#include "entity/settings.h"

account_settings_t account_settings;
jwt_settings_t jwt_settings;
content_settings_t content_settings;

static const setting_t account_keys[] = {
    {SETTING(account_settings_t, sign_up, FLAG), .fallback = "yes",
     .doc = "Whether anyone may make an account with a password. Server keys always may."},
    {SETTING(account_settings_t, scrypt_cost, NUMBER), .fallback = "16", .min = 10, .max = 20,
     .doc = "A password's hash takes 2 to this power KiB. Hashes follow it at the next sign-in."},
    {SETTING(account_settings_t, hashing, NUMBER), .fallback = "2", .min = 1, .max = 256,
     .doc = "Passwords that one process hashes at once. Ten more may wait; the rest get 503."},
    {SETTING(account_settings_t, session_lifetime, DURATION), .fallback = "365d", .min = SECOND,
     .doc = "How long a session lasts from sign-in."},
    {SETTING(account_settings_t, reset_lifetime, DURATION), .fallback = "1h", .min = SECOND,
     .doc = "How long a reset code lasts."},
    {SETTING(account_settings_t, sign_in_attempts, NUMBER), .fallback = "10",
     .doc = "Wrong passwords for one handle from one address in 15 minutes; ten times as many from "
            "all addresses. 0 for no limit."},
    {SETTING(account_settings_t, terms_version, TEXT),
     .doc = "The version of your terms that a user must have accepted in order to write."},
    {SETTING(account_settings_t, open_external_ids, FLAG), .fallback = "no",
     .doc = "Lets clients see external ids, and look users up by them."},
    {},
};

const settings_section_t account_section = {
    .name = "accounts",
    .doc = "Sign-up and sign-in.",
    .values = &account_settings,
    .settings = account_keys,
};

static const setting_t jwt_keys[] = {
    {SETTING(jwt_settings_t, secret, TEXT), .min = 32, .doc = "Accepts HS256 under this secret."},
    {SETTING(jwt_settings_t, public_key_file, PATH),
     .doc = "Accepts RS256 or ES256 under this PEM key."},
    {SETTING(jwt_settings_t, jwks_url, TEXT),
     .doc = "Accepts RS256 and ES256 under the keys at this URL. It must be HTTPS or on loopback."},
    {SETTING(jwt_settings_t, ca_file, PATH), .doc = "Roots for that URL, instead of the system's."},
    {SETTING(jwt_settings_t, issuer, TEXT), .doc = "What `iss` must be."},
    {SETTING(jwt_settings_t, audience, TEXT), .doc = "What `aud` must be or contain."},
    {},
};

static bool is_safe_to_fetch(str_t url)
{
    return str_take_prefix(&url, "https://") || ((str_take_prefix(&url, "http://127.0.0.1:") ||
                                                  str_take_prefix(&url, "http://[::1]:")) &&
                                                 !str_contains(url, STR("@")));
}

/* An identity provider signs every tenant's tokens with the same keys. */
static bool check_jwt(task_t *task, const char *, void *)
{
    const jwt_settings_t *jwt = &jwt_settings;

    if (jwt->jwks_url != nullptr && !is_safe_to_fetch(str_from(jwt->jwks_url))) {
        return FAIL(task, PROBLEM_INVALID_FIELD, "jwks_url must start with https://");
    }
    if ((jwt->secret != nullptr || jwt->public_key_file != nullptr || jwt->jwks_url != nullptr) &&
        (jwt->issuer == nullptr || jwt->audience == nullptr)) {
        return FAIL(task, PROBLEM_MISSING_FIELD,
                    "issuer and audience are needed, or tokens made for other uses would sign in");
    }
    return true;
}

const settings_section_t jwt_section = {
    .name = "jwt",
    .doc = "Your app's own tokens. A token's `sub` is its user's external id.",
    .values = &jwt_settings,
    .settings = jwt_keys,
    .check = check_jwt,
};

static const setting_t content_keys[] = {
    {SETTING(content_settings_t, max_following, NUMBER), .fallback = "5000", .min = 1,
     .max = 100000,
     .doc =
         "How many users one user may follow; the same limit holds for groups, blocks and mutes. "
         "Imports and batches may pass it."},
    {SETTING(content_settings_t, word_list, PATH),
     .doc = "A UTF-8 file of words and phrases, one a line, that users' text may not contain."},
    {SETTING(content_settings_t, trending_interval, DURATION), .fallback = "10s",
     .min = 50 * MILLISECOND, .doc = "How often trending is ranked anew."},
    {},
};

const settings_section_t content_section = {
    .name = "content",
    .doc = "What users may post and follow.",
    .values = &content_settings,
    .settings = content_keys,
};
