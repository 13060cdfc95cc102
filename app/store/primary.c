#include "store/primary.h"

#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>

#include "base/log.h"
#include "base/service.h"
#include "store/candidate.h"
#include "store/settings.h"

constexpr usec_t LEASE = 2500 * MILLISECOND;

/* The difference covers a statement that was sent as the lease ran out. */
constexpr usec_t VACANT_AFTER = LEASE + 500 * MILLISECOND;

/* One process's beat renews the lease of all that see it, so a fleet writes about two a second. */
constexpr usec_t BEAT_INTERVAL = 600 * MILLISECOND;
constexpr usec_t LOOKOUT_INTERVAL = 1 * SECOND;

/* How long a statement waits for a probe that is late. */
constexpr usec_t ROLE_PATIENCE = 1 * SECOND;
constexpr usec_t ROLE_PAUSE = 5 * MILLISECOND;

/* A command has no probe, so it stays to see a fail-over through. */
constexpr usec_t COMMAND_PATIENCE = 2 * VACANT_AFTER + 2 * SECOND;
constexpr usec_t COMMAND_PAUSE = 200 * MILLISECOND;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards all but the atomics */
static candidate_t candidates[ADDRESSES_MAX];
static candidate_t *chosen; /* the last that held the seat, or null */
static uint64_t chosen_term;
static atomic_bool is_watched;

/* The lookout has connections of its own, so that a frozen server never delays a renewal. */
static candidate_t lookouts[ADDRESSES_MAX];
static _Atomic uint64_t sighted_term;

/* Written in this order and read in the other, so a lease is never taken for an older server's. */
static const address_t *_Atomic leased;
static _Atomic usec_t leased_until;

static size_t candidate_count(void)
{
    return store_settings.primaries.count;
}

static bool examine(task_t *task, candidate_t *candidate)
{
    candidate->address = &store_settings.primaries.at[candidate - candidates];
    return candidate_examine(task, candidate);
}

static bool is_fit(const candidate_t *candidate)
{
    return candidate->answered && candidate->unfit == nullptr;
}

static void take_lease(candidate_t *holder, usec_t from)
{
    if (chosen != nullptr && chosen != holder) {
        log_notice("primary_changed", "the primary is now %s, in term %" PRIu64 "; it was %s",
                   holder->address->name, holder->seat.term, chosen->address->name);
    }
    chosen = holder;
    chosen_term = holder->seat.term;
    leased = holder->address;
    leased_until = from + LEASE;
}

static bool renew(task_t *task, candidate_t *holder)
{
    if (clock_steady() - holder->moved_after > BEAT_INTERVAL && !candidate_beat(task, holder)) {
        return false;
    }
    take_lease(holder, holder->moved_after);
    return true;
}

/* A server with an older term than another's was left behind by a fail-over. */
static uint64_t newest_term(void)
{
    uint64_t term = MAX(chosen_term, (uint64_t)sighted_term);

    for (size_t i = 0; i < candidate_count(); i++) {
        term = MAX(term, candidates[i].seat.term);
    }
    return term;
}

static bool explain_vacancy(task_t *task, const char *const *silences)
{
    buf_t reasons = {.arena = &task->arena};

    for (size_t i = 0; i < candidate_count(); i++) {
        const candidate_t *each = &candidates[i];

        buf_printf(&reasons, "%s%s: %s", i == 0 ? "" : "; ", each->address->name,
                   !each->answered          ? silences[i]
                   : each->unfit != nullptr ? each->unfit
                                            : "it was left behind by a fail-over");
    }
    return FAIL(task, PROBLEM_UNAVAILABLE, "no server can be the primary (%s)", buf_text(&reasons));
}

static bool take_over(task_t *task, candidate_t *heir)
{
    /* Until the migrations have made the seat, the order of the addresses decides. */
    if (!heir->has_seat) {
        take_lease(heir, clock_steady());
        return true;
    }
    if (heir->seat.term > 0 && clock_steady() - heir->still_since < VACANT_AFTER) {
        return FAIL(task, PROBLEM_UNAVAILABLE, "the primary, %s, cannot be used from here",
                    heir->seat.holder);
    }

    /* Processes see a vacancy together, and those that lose the claim mostly wanted the same. */
    const bool is_seated = candidate_claim(task, heir) ||
                           (examine(task, heir) && is_fit(heir) && candidate_holds_seat(heir));

    return is_seated ? renew(task, heir)
                     : FAIL(task, PROBLEM_UNAVAILABLE, "the primary is changing");
}

static bool survey(task_t *task)
{
    const char *silences[ADDRESSES_MAX] = {};
    candidate_t *heir = nullptr;

    for (size_t i = 0; i < candidate_count(); i++) {
        if (!examine(task, &candidates[i])) {
            silences[i] = str_copy(&task->arena, str_from(task->problem.detail)).ptr;
        }
    }
    task->problem.kind = PROBLEM_NONE;

    const uint64_t term = newest_term();

    for (candidate_t *each = candidates; each < candidates + candidate_count(); each++) {
        /* The term may have begun between its answer and a later server's. */
        if (is_fit(each) && each->seat.term < term && !examine(task, each)) {
            silences[each - candidates] = "it stopped answering";
        }
        if (is_fit(each) && each->seat.term >= term) {
            if (candidate_holds_seat(each)) {
                return renew(task, each);
            }
            heir = heir != nullptr ? heir : each;
        }
    }
    return heir != nullptr ? take_over(task, heir) : explain_vacancy(task, silences);
}

/* A lease outlasts a moment's trouble, such as a Galera node's turn as a donor. */
static bool keep_chosen(task_t *task)
{
    if (!examine(task, chosen)) {
        return false;
    }
    if (chosen->seat.term != newest_term() || !candidate_holds_seat(chosen)) {
        leased_until = 0;
        return FAIL(task, PROBLEM_UNAVAILABLE, "the primary is changing");
    }
    if (is_fit(chosen) && renew(task, chosen)) {
        return true;
    }
    return clock_steady() < leased_until ||
           (chosen->unfit != nullptr &&
            FAIL(task, PROBLEM_UNAVAILABLE, "%s: %s", chosen->address->name, chosen->unfit));
}

/*
 * A failure of the server in use is reported at once, because asking the others can take seconds.
 * A process that was away for long enough to miss a fail-over asks them all.
 */
static bool elect(task_t *task)
{
    static bool in_use;

    pthread_mutex_lock(&lock);
    const bool was_away = clock_steady() > leased_until - LEASE + VACANT_AFTER;

    in_use = in_use && chosen->has_seat && !was_away ? keep_chosen(task) : survey(task);
    const bool ok = in_use;

    pthread_mutex_unlock(&lock);
    return ok;
}

static const address_t *current_lease(void)
{
    return clock_steady() < leased_until ? leased : nullptr;
}

static const address_t *await_lease(task_t *task)
{
    const bool is_probed = is_watched && !service_stopping();
    const usec_t deadline = clock_steady() + (is_probed ? ROLE_PATIENCE : COMMAND_PATIENCE);
    const problem_t before = task->problem;

    for (;;) {
        if (is_probed) {
            task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "MySQL has no primary");
        }

        const address_t *address = is_probed || elect(task) ? current_lease() : nullptr;

        if (address != nullptr) {
            task->problem = before;
            return address;
        }
        if (clock_steady() > deadline) {
            return nullptr;
        }
        clock_sleep(is_probed ? ROLE_PAUSE : COMMAND_PAUSE);
    }
}

const address_t *primary_find(task_t *task)
{
    const address_t *address =
        candidate_count() == 1 ? store_settings.primaries.at : current_lease();

    return address != nullptr ? address : await_lease(task);
}

const address_t *primary_probe(task_t *task)
{
    if (candidate_count() > 1) {
        return elect(task) ? leased : nullptr;
    }
    candidates->address = store_settings.primaries.at;
    return candidate_ping(task, candidates) ? candidates->address : nullptr;
}

/* Without Galera, the old primary never hears of a new term. Those still using it find out here. */
static bool look_out(task_t *task, const void *, bool *)
{
    for (size_t i = 0; i < candidate_count() && !service_stopping(); i++) {
        candidate_t *each = &lookouts[i];

        each->address = &store_settings.primaries.at[i];
        if (each->address != leased && candidate_examine(task, each)) {
            sighted_term = MAX((uint64_t)sighted_term, each->seat.term);
        }
    }
    return true;
}

void primary_watch(void)
{
    is_watched = true;
    if (candidate_count() > 1) {
        service_add_duty(
            &(duty_t){.name = "mysql_lookout", .interval = LOOKOUT_INTERVAL, .step = look_out});
    }
}

void primary_close(void)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        candidate_close(&candidates[i]);
        candidate_close(&lookouts[i]);
    }
    pthread_mutex_unlock(&lock);
}
