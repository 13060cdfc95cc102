#include "push/sender/guard.h"

#include <pthread.h>
#include <stdio.h>

#include "base/log.h"
#include "push/settings.h"

constexpr usec_t PROOF_LASTS = HOUR;
constexpr usec_t EARLY_PROBE_INTERVAL = SECOND;
constexpr usec_t COMPLAINT_INTERVAL = MINUTE;

/* Refusals in a row that halt a provider. One that has just worked may have met old tokens. */
constexpr int RUN_IF_UNPROVEN = 50;
constexpr int RUN_IF_PROVEN = 500;
constexpr int PROBES = RUN_IF_UNPROVEN;
constexpr int MAX_DOUBLINGS = 5;

/* Doubtful tokens are believed up to this many, and one more for every four acceptances. */
constexpr int FEW_REFUSALS = 10;
constexpr int ACCEPTANCES_A_REFUSAL = 4;
constexpr int MEMORY = 4096; /* replies; older ones count half */

/* Its times are on the steady clock, except for `halted_since`. */
typedef struct {
    pthread_mutex_t lock; /* guards the rest */
    uint32_t accepted;
    uint32_t refused;
    uint32_t run; /* of refusals since the last acceptance or halt */
    usec_t proven_until;
    usec_t quiet_until;
    bool has_worked;
    usec_t probed_at;

    uint32_t halts; /* since the last acceptance */
    usec_t halted_since;
    usec_t halted_until;
    char reply[VERDICT_MAX_REASON + 1];
} guard_t;

static guard_t guards[PROVIDER_MAX_COUNT];

void guard_start(void)
{
    for (size_t i = 0; i < provider_count(); i++) {
        pthread_mutex_init(&guards[i].lock, nullptr);
    }
}

static guard_t *lock_guard(const provider_t *provider)
{
    pthread_mutex_lock(&guards[provider->index].lock);
    return &guards[provider->index];
}

static void note_acceptance(guard_t *guard, const provider_t *provider)
{
    if (guard->halts > 0) {
        log_notice("provider_restored", "provider %s accepts pushes again", provider->name);
    }

    guard->proven_until = clock_steady() + PROOF_LASTS;
    guard->has_worked = true;
    guard->accepted++;
    guard->run = 0;
    guard->halts = 0;
    guard->halted_until = 0;
}

static void halt(guard_t *guard, const provider_t *provider, usec_t now)
{
    const usec_t duration = push_settings.halt_time << MIN(guard->halts, MAX_DOUBLINGS);

    if (guard->halts == 0 || now >= guard->quiet_until) {
        log_error("provider_halted",
                  "provider %s refused %u pushes in a row, the last with \"%s\", and is halted for "
                  "%.1f s: check its keys, topic and environment. No token was retired for it.",
                  provider->name, guard->run, guard->reply, (double)duration / SECOND);
        guard->quiet_until = now + COMPLAINT_INTERVAL;
    }
    guard->halted_since = guard->halts == 0 ? clock_now() : guard->halted_since;
    guard->halted_until = now + duration;
    guard->proven_until = 0;
    guard->halts++;
    guard->run = 0;
}

static void note_refusal(guard_t *guard, const provider_t *provider, const verdict_t *verdict,
                         bool retried)
{
    const usec_t now = clock_steady();

    if (now < guard->halted_until) {
        return;
    }

    snprintf(guard->reply, sizeof(guard->reply), "%.*s", STR_ARG(verdict->reason));
    guard->refused++;
    guard->run += !retried || guard->halts > 0 || !guard->has_worked;
    if (guard->run >= (now < guard->proven_until ? RUN_IF_PROVEN : RUN_IF_UNPROVEN)) {
        halt(guard, provider, now);
    } else if (verdict->kind == VERDICT_CONFIG && now >= guard->quiet_until) {
        log_error("provider_refused", "provider %s is refused with \"%s\": check its settings",
                  provider->name, guard->reply);
        guard->quiet_until = now + COMPLAINT_INTERVAL;
    }
}

void guard_note(const provider_t *provider, const verdict_t *verdict, bool retried)
{
    guard_t *guard = lock_guard(provider);

    if (verdict->kind == VERDICT_ACCEPTED) {
        note_acceptance(guard, provider);
    } else if (verdict->kind == VERDICT_MAYBE_DEAD || verdict->kind == VERDICT_CONFIG) {
        note_refusal(guard, provider, verdict, retried);
    }
    if (guard->accepted + guard->refused > MEMORY) {
        guard->accepted /= 2;
        guard->refused /= 2;
    }
    pthread_mutex_unlock(&guard->lock);
}

void guard_offer_probe(const provider_t *provider, bool urgent)
{
    guard_t *guard = lock_guard(provider);
    const usec_t now = clock_steady();

    if (now < guard->halted_until && (urgent || now - guard->probed_at >= EARLY_PROBE_INTERVAL)) {
        guard->halted_until = 0;
        guard->probed_at = now;
    }
    pthread_mutex_unlock(&guard->lock);
}

size_t guard_allowance(const provider_t *provider)
{
    guard_t *guard = lock_guard(provider);
    size_t allowance = SIZE_MAX;

    if (guard->halts > 0) {
        allowance = clock_steady() < guard->halted_until ? 0 : PROBES;
    }
    pthread_mutex_unlock(&guard->lock);
    return allowance;
}

trust_t guard_trust(const provider_t *provider)
{
    guard_t *guard = lock_guard(provider);
    const bool working = clock_steady() < guard->proven_until && guard->run <= FEW_REFUSALS &&
                         guard->refused <= FEW_REFUSALS + guard->accepted / ACCEPTANCES_A_REFUSAL;
    const trust_t trust = guard->halts > 0 ? TRUST_HALTED : working ? TRUST_WORKING : TRUST_UNSURE;

    pthread_mutex_unlock(&guard->lock);
    return trust;
}

bool guard_describe(arena_t *arena, const provider_t *provider, halt_t *halt)
{
    guard_t *guard = lock_guard(provider);
    const bool halted = guard->halts > 0;

    *halt = (halt_t){str_from(provider->name), guard->halted_since,
                     str_copy(arena, str_from(guard->reply))};
    pthread_mutex_unlock(&guard->lock);
    return halted;
}
