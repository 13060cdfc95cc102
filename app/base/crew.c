#include "base/crew.h"

#include <sched.h>
#include <stdatomic.h>

#include "base/service.h"

/* With nobody looking for work for this long, the standby starts to. */
constexpr usec_t STUCK = 5 * MILLISECOND;

/* A crew is busy while it looks for work BUSY_LOOKS times in this time. */
constexpr usec_t BUSY_TIME = 20 * MILLISECOND;

constexpr int BUSY_LOOKS = 32;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the counts of threads */
static pthread_cond_t sleeper_wanted = PTHREAD_COND_INITIALIZER;
static pthread_cond_t standby_wanted = PTHREAD_COND_INITIALIZER;
static size_t turn_count;
static _Atomic size_t running;
static size_t sleeping;
static bool has_standby;

static _Atomic size_t looking;
static _Atomic uint64_t looks; /* that have ended */

static _Atomic usec_t lap_began; /* on the steady clock; a lap is BUSY_LOOKS looks */
static atomic_bool busy;

static thread_local bool has_turn;
static thread_local bool is_patient;

void crew_open(size_t turns)
{
    turn_count = turns;
}

/* Called with the lock held. */
static void stand_by(void)
{
    has_standby = true;
    while (running >= turn_count) {
        const uint64_t looks_before = looks;

        if (!service_wait_until(&standby_wanted, &lock, clock_steady() + STUCK) && looking == 0 &&
            looks == looks_before) {
            break;
        }
    }
    has_standby = false;
}

/*
 * Waking a patient thread interrupts nobody. Under load that spares nginx two switches a request.
 * Otherwise it would leave a request waiting for the time slice of a broadcast.
 */
static void set_patience(bool patient)
{
    if (is_patient != patient) {
        is_patient = patient;
        pthread_setschedparam(pthread_self(), patient ? SCHED_BATCH : SCHED_OTHER,
                              &(struct sched_param){});
    }
}

void crew_wait_turn(void)
{
    set_patience(busy);
    if (!has_turn || running > turn_count) {
        pthread_mutex_lock(&lock);
        running -= has_turn;
        while (running >= turn_count && has_standby) {
            sleeping++;
            pthread_cond_wait(&sleeper_wanted, &lock);
            sleeping--;
        }
        if (running >= turn_count) {
            stand_by();
        }
        running++;
        if (!has_standby || running < turn_count) {
            pthread_cond_signal(&sleeper_wanted);
        }
        has_turn = true;
        pthread_mutex_unlock(&lock);
    }
    looking++;
}

void crew_found_work(void)
{
    looking--;
    if (++looks % BUSY_LOOKS == 0) {
        const usec_t now = clock_steady();

        busy = now - atomic_exchange(&lap_began, now) < BUSY_TIME;
    }
}

void crew_step_aside(void)
{
    if (has_turn) {
        has_turn = false;
        pthread_mutex_lock(&lock);
        running--;
        pthread_cond_t *next = sleeping > 0 ? &sleeper_wanted : &standby_wanted;

        pthread_mutex_unlock(&lock);
        pthread_cond_signal(next);
    }
}
