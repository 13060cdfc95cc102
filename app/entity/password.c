#include "entity/password.h"

#include <pthread.h>

#include "base/crew.h"
#include "entity/settings.h"

/* Waiting threads serve nobody else, so some of a pool's must be left. */
constexpr int MAX_WAITING = 10;

typedef struct {
    uint8_t cost;
    uint8_t salt[16];
    digest_t hash;
} stored_t;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the two counts */
static pthread_cond_t freed = PTHREAD_COND_INITIALIZER;
static int64_t hashing;
static int64_t waiting;

static bool take_turn(void)
{
    pthread_mutex_lock(&lock);
    const bool room = hashing < account_settings.hashing || waiting < MAX_WAITING;

    waiting++;
    while (room && hashing >= account_settings.hashing) {
        pthread_cond_wait(&freed, &lock);
    }
    waiting--;
    hashing += room;
    pthread_mutex_unlock(&lock);
    return room;
}

static void end_turn(void)
{
    pthread_mutex_lock(&lock);
    hashing--;
    pthread_cond_signal(&freed);
    pthread_mutex_unlock(&lock);
}

static bool derive(task_t *task, str_t password, const stored_t *recipe, digest_t *hash)
{
    crew_step_aside();
    if (!take_turn()) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "too many passwords are being hashed");
    }

    const bool ok = crypto_scrypt(password, STR_OF(recipe->salt), recipe->cost, hash);

    end_turn();
    return ok || FAIL(task, PROBLEM_UNAVAILABLE, "scrypt found too little memory");
}

bool password_hash(task_t *task, str_t password, str_t *stored)
{
    stored_t *made = ARENA_NEW(&task->arena, stored_t, 1);

    made->cost = (uint8_t)account_settings.scrypt_cost;
    crypto_random(made->salt, sizeof(made->salt));
    *stored = STR_OF(*made);
    return derive(task, password, made, &made->hash);
}

bool password_verify(task_t *task, str_t password, str_t stored, bool *right)
{
    stored_t known = {.cost = (uint8_t)account_settings.scrypt_cost};
    digest_t hash;

    if (stored.len == sizeof(known)) {
        memcpy(&known, stored.ptr, sizeof(known));
    }
    if (!derive(task, password, &known, &hash)) {
        return false;
    }
    *right = crypto_equal(STR_OF(hash), STR_OF(known.hash)) && stored.len == sizeof(known);
    return true;
}

bool password_is_outdated(str_t stored)
{
    return ((const stored_t *)stored.ptr)->cost != account_settings.scrypt_cost;
}
