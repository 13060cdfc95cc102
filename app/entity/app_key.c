#include "entity/app_key.h"

#include <stdatomic.h>

#include "base/file.h"
#include "base/service.h"
#include "entity/settings.h"
#include "http/client.h"

constexpr usec_t REFRESH_INTERVAL = 10 * MINUTE;

/* A token under an unknown key asks for an early fetch, at most this often, and waits for it. */
constexpr usec_t LEAST_INTERVAL = 2 * SECOND;
constexpr usec_t FETCH_PATIENCE = 2 * SECOND;
constexpr usec_t DUTY_INTERVAL = 20 * MILLISECOND;

constexpr int MAX_KEYS = 64;

typedef struct {
    jwt_key_t *keys[MAX_KEYS];
    uint64_t id_hashes[MAX_KEYS];
    size_t count;
} key_set_t;

static key_set_t configured;

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER; /* guards `fetched` */
static key_set_t fetched;
static _Atomic uint64_t generation; /* a hash of the set; 0 before the first */

/* All on the steady clock. */
static _Atomic usec_t due_at;
static _Atomic usec_t tried_at; /* when the last fetch ended */

static void add_key(key_set_t *set, jwt_key_t *key, str_t id)
{
    set->id_hashes[set->count] = str_hash(id, 0);
    set->keys[set->count++] = key;
}

static void free_keys(const key_set_t *set)
{
    for (size_t i = 0; i < set->count; i++) {
        jwt_key_free(set->keys[i]);
    }
}

/* A set may hold keys of other kinds and uses, which are passed over. */
static key_set_t read_set(task_t *task, json_object *keys)
{
    key_set_t set = {};

    for (size_t i = 0; i < json_object_array_length(keys) && set.count < MAX_KEYS; i++) {
        json_object *jwk = json_object_array_get_idx(keys, i);
        jwt_key_t *key = str_is(json_str(json_member(jwk, "use")), "enc")
                             ? nullptr
                             : jwt_key_from_jwk(task, jwk);

        if (key != nullptr) {
            add_key(&set, key, json_str(json_member(jwk, "kid")));
        }
    }
    return set;
}

static bool fetch(task_t *task)
{
    const client_request_t request = {
        .url = jwt_settings.jwks_url, .ca_file = jwt_settings.ca_file, .timeout = 5 * SECOND};
    client_reply_t reply;
    json_object *tree = nullptr;

    if (!client_call(task, &request, &reply)) {
        return false;
    }
    if (reply.status != 200 || !json_parse(task, reply.body, &tree) ||
        !json_object_is_type(json_member(tree, "keys"), json_type_array)) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "jwks_url answered %u without a JWK set",
                    reply.status);
    }

    const key_set_t fresh = read_set(task, json_member(tree, "keys"));

    pthread_rwlock_wrlock(&lock);
    free_keys(&fetched);
    fetched = fresh;
    generation = str_hash(reply.body, 0) | 1;
    pthread_rwlock_unlock(&lock);
    return true;
}

/* While the URL is down, the last set stays in use. */
static bool refresh(task_t *task, const void *, bool *)
{
    if (clock_steady() < due_at) {
        return true;
    }

    const bool ok = fetch(task);

    due_at = clock_steady() + (ok ? REFRESH_INTERVAL : LEAST_INTERVAL);
    tried_at = clock_steady();
    return ok;
}

bool app_key_open(task_t *task)
{
    if (jwt_settings.secret != nullptr) {
        add_key(&configured, jwt_key_from_secret(str_from(jwt_settings.secret)), STR(""));
    }
    if (jwt_settings.public_key_file != nullptr) {
        str_t pem;
        jwt_key_t *key = file_read(task, jwt_settings.public_key_file, MIB, &pem)
                             ? jwt_key_from_pem(task, pem)
                             : nullptr;

        if (key == nullptr) {
            return FAIL(task, task->problem.kind, "[jwt] public_key_file: %s",
                        task->problem.detail);
        }
        add_key(&configured, key, STR(""));
    }
    if (jwt_settings.jwks_url != nullptr) {
        service_add_duty(&(duty_t){.name = "jwks", .interval = DUTY_INTERVAL, .step = refresh});
    }
    return true;
}

/* `*known` is set if the set has the key that the token names, whether or not that signed it. */
static bool is_signed_by(const key_set_t *set, const jwt_t *jwt, bool by_id, bool *known)
{
    for (size_t i = 0; i < set->count; i++) {
        if (!by_id || set->id_hashes[i] == str_hash(jwt->key_id, 0)) {
            *known |= by_id;
            if (jwt_verify(jwt, set->keys[i])) {
                return true;
            }
        }
    }
    return false;
}

static bool is_signed_by_fetched(const jwt_t *jwt, bool *known)
{
    pthread_rwlock_rdlock(&lock);
    const bool is_signed = is_signed_by(&fetched, jwt, jwt->key_id.len > 0, known);

    pthread_rwlock_unlock(&lock);
    return is_signed;
}

/* Only a few threads wait, so that tokens with made-up key ids cannot tie up a pool. */
static void wait_for_fetch(void)
{
    static atomic_int waiting;
    const usec_t asked_at = clock_steady();

    if (asked_at - tried_at < LEAST_INTERVAL) {
        return;
    }

    due_at = asked_at;
    for (const bool may_wait = ++waiting <= 8;
         may_wait && tried_at < asked_at && clock_steady() - asked_at < FETCH_PATIENCE;) {
        clock_sleep(DUTY_INTERVAL / 4);
    }
    waiting--;
}

bool app_key_verify(task_t *task, const jwt_t *jwt)
{
    bool known = false;

    if (is_signed_by(&configured, jwt, false, &known) || is_signed_by_fetched(jwt, &known)) {
        return true;
    }
    if (jwt_settings.jwks_url != nullptr && !known) {
        wait_for_fetch();
        if (is_signed_by_fetched(jwt, &known)) {
            return true;
        }
        if (generation == 0) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "the keys at jwks_url could not be fetched yet");
        }
    }
    return FAIL(task, PROBLEM_UNAUTHENTICATED, "the token's signature is not one that is trusted");
}

uint64_t app_key_generation(void)
{
    return generation;
}
