#include "monitor/census.h"

#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <unistd.h>

#include "base/host.h"
#include "base/log.h"
#include "base/metrics.h"
#include "base/service.h"
#include "monitor/settings.h"

constexpr usec_t BEAT_INTERVAL = 500 * MILLISECOND;
constexpr usec_t FROZEN_AFTER = 3 * SECOND;
constexpr usec_t CRASH_SHOWN_FOR = 3 * SECOND;
constexpr usec_t MISSED_FOR = HOUR;

constexpr int SEATS_A_ROLE = 256;

const char *const census_role_names[CENSUS_ROLES + 1] = {"list",   "entity", "push",       "admin",
                                                         "sender", "worker", "transcoder", nullptr};

/* A seat's `holder` is one of these, or above them the serial number of a process. */
enum {
    SEAT_NEW,
    SEAT_LEFT,
    SEAT_CRASHED,
};

typedef struct {
    _Atomic uint64_t holder;
    _Atomic usec_t beat_at;
    _Atomic int pid;
} seat_t;

typedef struct {
    _Atomic uint64_t serials;
    _Atomic usec_t crashed_at[CENSUS_ROLES];
    seat_t seats[CENSUS_ROLES][SEATS_A_ROLE];
} census_t;

static census_t *census;
static seat_t *own_seat;

/* A process locks the byte of this file that has its seat's number. */
static int lock_file = -1;

static struct flock lock_of(size_t role, size_t seat)
{
    return (struct flock){
        .l_type = F_WRLCK, .l_start = (off_t)(role * SEATS_A_ROLE + seat), .l_len = 1};
}

static bool is_locked_by_another(size_t role, size_t seat)
{
    struct flock lock = lock_of(role, seat);

    return fcntl(lock_file, F_OFD_GETLK, &lock) != 0 || lock.l_type != F_UNLCK;
}

/* The exchange fails if the holder has left since, or another process has reported its death. */
static void report_crash(size_t role, seat_t *seat, uint64_t holder)
{
    const int pid = seat->pid;

    if (holder > SEAT_CRASHED &&
        atomic_compare_exchange_strong(&seat->holder, &holder, SEAT_CRASHED)) {
        census->crashed_at[role] = clock_steady();
        metric_add(METRIC_CRASHES, LABELS(census_role_names[role]), 1);
        log_error("process_crashed", "the %s process %d ended without a clean stop",
                  census_role_names[role], pid);
    }
}

static bool take_seat(size_t role, size_t number, bool only_after_crash)
{
    const labels_t labels = LABELS(census_role_names[role]);
    const struct flock lock = lock_of(role, number);
    seat_t *seat = &census->seats[role][number];

    if ((only_after_crash && seat->holder < SEAT_CRASHED) ||
        fcntl(lock_file, F_OFD_SETLK, &lock) != 0) {
        return false;
    }

    report_crash(role, seat, seat->holder);
    metric_declare(METRIC_CRASHES, labels);
    metric_declare(METRIC_RESTARTS, labels);
    metric_add(METRIC_RESTARTS, labels, seat->holder != SEAT_NEW);

    own_seat = seat;
    seat->pid = getpid();
    seat->beat_at = clock_steady();
    seat->holder = SEAT_CRASHED + ++census->serials;
    return true;
}

/* Not a duty: those end first, and a process that is draining is not frozen. */
static void *keep_beating(void *)
{
    while (own_seat->holder != SEAT_LEFT) {
        own_seat->beat_at = clock_steady();
        clock_sleep(BEAT_INTERVAL);
    }
    return nullptr;
}

bool census_join(task_t *task, const char *role)
{
    const char *path = str_printf(&task->arena, "%s/census.lock", host_settings.run_dir).ptr;
    const int index = str_index(str_from(role), census_role_names);

    ENSURE(index >= 0);
    census = host_share(task, "census", sizeof(*census), nullptr);
    if (census == nullptr) {
        return false;
    }

    lock_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
    if (lock_file < 0) {
        return FAIL(task, PROBLEM_INTERNAL, "cannot write %s: %s", path, strerror(errno));
    }

    /* In a first round, look for a crashed process to replace. */
    for (size_t i = 0; i < 2 * SEATS_A_ROLE; i++) {
        if (take_seat((size_t)index, i % SEATS_A_ROLE, i < SEATS_A_ROLE)) {
            pthread_detach(service_thread("census", keep_beating, nullptr));
            return true;
        }
    }
    return FAIL(task, PROBLEM_LIMIT_REACHED, "this host already runs %d %s processes", SEATS_A_ROLE,
                role);
}

void census_leave(void)
{
    own_seat->holder = SEAT_LEFT;
}

static void count_seat(size_t role, size_t number, role_state_t *state)
{
    seat_t *seat = &census->seats[role][number];
    const uint64_t holder = seat->holder;

    if (holder > SEAT_CRASHED && seat != own_seat && !is_locked_by_another(role, number)) {
        report_crash(role, seat, holder);
    }

    const usec_t silence = clock_steady() - seat->beat_at;

    if (seat->holder > SEAT_CRASHED) {
        state->running += silence <= FROZEN_AFTER;
        state->frozen += silence > FROZEN_AFTER;
    } else if (seat->holder == SEAT_CRASHED) {
        state->crashed += silence < MISSED_FOR;
    }
}

static bool is_expected(size_t role)
{
    return monitor_expects(census_role_names[role], census->seats[role][0].holder != SEAT_NEW);
}

void census_take(role_state_t roles[CENSUS_ROLES])
{
    for (size_t role = 0; role < CENSUS_ROLES; role++) {
        role_state_t *state = &roles[role];

        *state = (role_state_t){.name = census_role_names[role], .expected = is_expected(role)};
        for (size_t number = 0; number < SEATS_A_ROLE; number++) {
            count_seat(role, number, state);
        }

        const usec_t crashed_at = census->crashed_at[role];

        if (crashed_at != 0 && clock_steady() - crashed_at < CRASH_SHOWN_FOR) {
            state->crashed = MAX(state->crashed, 1);
        }
    }
}
