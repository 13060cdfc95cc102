#include "store/replica.h"

#include "base/breaker.h"
#include "base/crew.h"
#include "base/metrics.h"
#include "base/service.h"
#include "store/db.h"
#include "store/lag.h"

constexpr usec_t PROBE_INTERVAL = 200 * MILLISECOND;
constexpr usec_t AWAIT_PAUSE = 50 * MILLISECOND;
constexpr usec_t ANSWER_TIMEOUT = 1 * SECOND;

#define PROGRESS_SQL \
    "SELECT beat, (SELECT SUM(head) FROM event_writers) FROM heartbeat WHERE id = 1"

/* How far a server has come, read in one snapshot. */
typedef struct {
    uint64_t beat;
    uint64_t position; /* of the event log */
} progress_t;

/* What the last probe found. */
typedef struct {
    bool answers;
    progress_t progress;
    usec_t fresh_as_of;
} standing_t;

struct replica {
    const address_t *address;
    const login_t *login;

    pthread_mutex_t probing; /* guards the next three, and is held while a server is asked */
    driver_t *driver;        /* or null */
    lag_t lag;
    uint64_t primary_beat;

    standing_t standing; /* under `standings_lock` */
    breaker_t breaker;   /* only tells the operator: `standing` decides */
};

static replica_t replicas[ADDRESSES_MAX];
static replica_t analytics_server;
static pthread_mutex_t standings_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_watched;

static size_t replica_count(void)
{
    return store_settings.replica_addresses.count;
}

static void set_up(replica_t *replica, const address_t *address, const login_t *login)
{
    replica->address = address;
    replica->login = login;
    replica->breaker =
        (breaker_t){.name = "mysql_replica", .node = address->name, .patience = 1 * SECOND};
    pthread_mutex_init(&replica->probing, nullptr);
}

static void set_up_all(void)
{
    for (size_t i = 0; i < replica_count(); i++) {
        set_up(&replicas[i], &store_settings.replica_addresses.at[i], &store_settings.login);
    }
    set_up(&analytics_server, &analytics_settings.address, &analytics_settings.login);
}

static void set_up_once(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, set_up_all);
}

const address_t *replica_address(const replica_t *replica)
{
    return replica->address;
}

static standing_t standing_of(const replica_t *replica)
{
    pthread_mutex_lock(&standings_lock);
    const standing_t standing = replica->standing;

    pthread_mutex_unlock(&standings_lock);
    return standing;
}

/* A long export outlasts `max_lag`, and needs only what was there when it began. */
static bool suits(standing_t standing, db_route_t route)
{
    const usec_t oldest = route.kind == DB_ANALYTICS ? 0 : clock_steady() - store_settings.max_lag;

    return standing.answers && standing.progress.position >= route.position &&
           standing.fresh_as_of > MAX(MAX(route.since, oldest), 0);
}

bool replicas_reach(uint64_t needed, uint64_t *reached)
{
    *reached = UINT64_MAX;
    for (size_t i = 0; i < replica_count(); i++) {
        const standing_t standing = standing_of(&replicas[i]);

        if (suits(standing, (db_route_t){.kind = DB_REPLICA, .position = needed})) {
            *reached = MIN(*reached, standing.progress.position);
        }
    }
    return *reached != UINT64_MAX;
}

replica_t *replica_choose(db_route_t route)
{
    static atomic_size_t turn;
    replica_t *suited[ADDRESSES_MAX];
    size_t count = 0;

    for (size_t i = 0; i < replica_count(); i++) {
        if (suits(standing_of(&replicas[i]), route)) {
            suited[count++] = &replicas[i];
        }
    }
    return count > 0 ? suited[turn++ % count] : nullptr;
}

static void take_progress(void *arg, const str_t *cells, size_t)
{
    *(progress_t *)arg = (progress_t){.beat = cell_u64(cells[0]), .position = cell_u64(cells[1])};
}

static bool read_progress(task_t *task, connection_t *connection, progress_t *progress)
{
    return pool_run(task, connection, STR(PROGRESS_SQL),
                    &(driver_answer_t){.on_row = take_progress, .arg = progress}) == DRIVER_OK;
}

/* A new connection may have reached a server that came back from a crash with less than it had. */
bool replica_confirm(task_t *task, replica_t *replica, connection_t *connection)
{
    const progress_t known = standing_of(replica).progress;
    progress_t found = known;

    if (pool_is_untried(connection) && !read_progress(task, connection, &found)) {
        pool_hang_up(connection);
        return false;
    }
    if (found.beat < known.beat || found.position < known.position) {
        pool_hang_up(connection);
        return FAIL(task, PROBLEM_UNAVAILABLE, "%s has lost commits", replica->address->name);
    }
    return suits(standing_of(replica), task->route) ||
           FAIL(task, PROBLEM_UNAVAILABLE, "%s has fallen behind", replica->address->name);
}

static bool ask_replica(task_t *task, replica_t *replica, progress_t *progress)
{
    if (!driver_keep(task, &replica->driver, replica->address, replica->login, ANSWER_TIMEOUT)) {
        return false;
    }

    const driver_status_t status =
        driver_run(task, replica->driver, STR(PROGRESS_SQL),
                   &(driver_answer_t){.on_row = take_progress, .arg = progress});

    if (status == DRIVER_LOST) {
        driver_drop(&replica->driver);
    }
    return status == DRIVER_OK;
}

/* The beat is moved only if nobody else has done so, so a fleet writes as often as one host. */
static bool ask_primary(task_t *task, replica_t *replica)
{
    connection_t *connection = pool_take(task);
    const usec_t asked_at = clock_steady();
    sql_t sql = sql_new(&task->arena);
    progress_t progress = {};

    if (connection == nullptr) {
        return false;
    }

    bool ok = read_progress(task, connection, &progress);

    if (ok && progress.beat == replica->primary_beat) {
        sql_add(&sql, SQL("UPDATE heartbeat SET beat = beat + 1 WHERE id = 1 AND beat = ?",
                          progress.beat));
        ok = pool_run(task, connection, buf_str(&sql.text), &(driver_answer_t){}) == DRIVER_OK;
    }
    pool_give_back(connection);

    if (ok) {
        replica->primary_beat = progress.beat;
        lag_note_primary(&replica->lag, (lag_sample_t){progress.beat, asked_at});
    }
    return ok;
}

/*
 * The replica is asked first, so that it can seem ahead of the primary only if it truly is. It
 * fails with what is wrong with the replica. A silent primary just lets `fresh_as_of` grow old.
 */
static bool probe(task_t *task, replica_t *replica, usec_t *lag)
{
    standing_t standing = {};
    bool is_ahead = false;

    pthread_mutex_lock(&replica->probing);
    standing.answers = ask_replica(task, replica, &standing.progress);
    if (standing.answers) {
        lag_note_replica(&replica->lag, standing.progress.beat);
        is_ahead = ask_primary(task, replica) && standing.progress.beat > replica->primary_beat;
        standing.fresh_as_of = replica->lag.fresh_as_of;
        task->problem.kind = PROBLEM_NONE;
    }
    *lag = lag_known(&replica->lag, clock_steady());

    pthread_mutex_lock(&standings_lock);
    replica->standing = standing;
    pthread_mutex_unlock(&standings_lock);
    pthread_mutex_unlock(&replica->probing);

    return standing.answers &&
           (!is_ahead || FAIL(task, PROBLEM_UNAVAILABLE, "it has commits that the primary lacks"));
}

static bool watch(task_t *task, const void *arg, bool *)
{
    replica_t *replica = &replicas[(const replica_t *)arg - replicas];
    const usec_t began = clock_steady();
    usec_t lag = 0;

    if (!probe(task, replica, &lag)) {
        breaker_failed(&replica->breaker, began, task->problem.detail);
        pool_interrupt_at(replica->address);
    } else if (lag > store_settings.max_lag) {
        breaker_failed(&replica->breaker, began, "it is further behind than max_lag");
    } else {
        breaker_succeeded(&replica->breaker);
    }
    metric_set(METRIC_REPLICA_LAG, LABELS(replica->address->name), lag);
    return true;
}

static bool catch_up(task_t *task, replica_t *replica, db_route_t route, usec_t patience)
{
    const usec_t deadline = clock_steady() + patience;

    while (!suits(standing_of(replica), route)) {
        if (clock_steady() > deadline || !service_sleep(AWAIT_PAUSE)) {
            return FAIL(task, PROBLEM_UNAVAILABLE, "it has not caught up with the primary");
        }
        if (!probe(task, replica, &(usec_t){})) {
            return false;
        }
    }
    return true;
}

bool replica_examine(task_t *task, const address_t *address)
{
    set_up_once();
    return catch_up(task, &replicas[address - store_settings.replica_addresses.at],
                    (db_route_t){.kind = DB_SCAN, .since = clock_steady()}, store_settings.max_lag);
}

static replica_t *await_analytics_server(task_t *task)
{
    replica_t *server = &analytics_server;
    const bool ok = catch_up(task, server, task->route, analytics_settings.timeout);

    /* So that only working connections count against the account's limit. */
    pthread_mutex_lock(&server->probing);
    driver_drop(&server->driver);
    pthread_mutex_unlock(&server->probing);

    if (!ok) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "the analytics server, %s: %s",
                         server->address->name, task->problem.detail);
    }
    return ok ? server : nullptr;
}

/* False if there is no replica to wait for. */
static bool look_again(task_t *task)
{
    bool any_answers = false;

    for (replica_t *each = replicas; each < replicas + replica_count(); each++) {
        any_answers |= is_watched ? standing_of(each).answers : probe(task, each, &(usec_t){});
    }
    return any_answers;
}

replica_t *replica_await(task_t *task)
{
    const usec_t deadline = task->route.since + store_settings.max_lag;

    set_up_once();
    crew_step_aside();
    if (analytics_settings.server != nullptr) {
        return await_analytics_server(task);
    }

    replica_t *replica = replica_choose(task->route);

    while (replica == nullptr && clock_steady() < deadline && look_again(task) &&
           service_sleep(AWAIT_PAUSE)) {
        replica = replica_choose(task->route);
    }
    return replica;
}

void replicas_watch(void)
{
    set_up_once();
    is_watched = true;
    for (size_t i = 0; i < replica_count(); i++) {
        service_add_duty(&(duty_t){.name = "replica_probe",
                                   .work = WORK_CONTROL,
                                   .interval = PROBE_INTERVAL,
                                   .step = watch,
                                   .arg = &replicas[i]});
    }
}

void replicas_close(void)
{
    for (size_t i = 0; i < replica_count(); i++) {
        driver_drop(&replicas[i].driver);
    }
}
