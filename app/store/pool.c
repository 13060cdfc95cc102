#include "store/pool.h"

#include "base/breaker.h"
#include "base/crew.h"
#include "base/service.h"
#include "store/primary.h"

constexpr usec_t PROBE_INTERVAL = 200 * MILLISECOND;
constexpr usec_t CONTROL_TIMEOUT = 2 * SECOND;

/* With no statement finished for this long, a request does not queue for a connection. */
constexpr usec_t STALL = 1 * SECOND;

/* A connection that was used this recently is not checked before use. */
constexpr usec_t FRESH = 10 * MILLISECOND;

constexpr int CONTROL_CONNECTIONS = 3;
constexpr int BULK_CONNECTIONS = 32;
constexpr int ONLINE_SCAN_CONNECTIONS = 4;

/* After those of the kinds of work. */
enum {
    ONLINE_SCANS = WORK_KINDS,
    BULK_SCANS,
    ANALYTICS,
    POOLS,
};

typedef struct {
    pthread_mutex_t lock; /* guards the lists, `taken`, and changes of a `driver` */
    pthread_cond_t freed;
    connection_t *idle; /* the latest used first */
    connection_t *all;
    size_t taken;
    _Atomic usec_t progress_at;
} pool_t;

typedef struct {
    size_t size; /* in use at once, at all servers together */
    usec_t timeout;
    const login_t *login;
    bool is_patient; /* nobody is waiting, so it sits out a stall */
} terms_t;

struct connection {
    connection_t *next; /* of the idle ones */
    connection_t *sibling;
    pool_t *pool;
    const address_t *replica; /* or null for whichever server is the primary */
    driver_t *driver;         /* Null when not connected */
    const address_t *address; /* of the driver's server */
    bool is_untried;
    usec_t used_at;
    uint32_t number;
};

static pool_t pools[POOLS] = {
    [0 ... POOLS - 1] = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER},
};

static breaker_t breaker = {.name = "mysql"};
static _Atomic uint32_t connections_made;

static terms_t terms_of(const pool_t *pool)
{
    const store_settings_t *mysql = &store_settings;
    const analytics_settings_t *analytics = &analytics_settings;

    switch (pool - pools) {
    case WORK_ONLINE:
        return (terms_t){(size_t)mysql->connections, mysql->timeout, &mysql->login, false};
    case WORK_CONTROL:
        return (terms_t){CONTROL_CONNECTIONS, CONTROL_TIMEOUT, &mysql->login, false};
    case WORK_BULK:
        return (terms_t){BULK_CONNECTIONS, mysql->bulk_timeout, &mysql->login, true};
    case ONLINE_SCANS:
        return (terms_t){ONLINE_SCAN_CONNECTIONS, mysql->timeout, &mysql->scan_login, false};
    case BULK_SCANS:
        return (terms_t){BULK_CONNECTIONS, mysql->bulk_timeout, &mysql->scan_login, true};
    default:
        return (terms_t){(size_t)analytics->connections, analytics->timeout, &analytics->login,
                         true};
    }
}

static pool_t *pool_for(const task_t *task, pool_set_t set)
{
    if (set == POOL_FOR_SCANS) {
        return &pools[task->work == WORK_BULK ? BULK_SCANS : ONLINE_SCANS];
    }
    return set == POOL_FOR_ANALYTICS ? &pools[ANALYTICS] : &pools[task->work];
}

/* This and the next are called with the pool's lock held. */
static bool wait_for_turn(pool_t *pool)
{
    const terms_t terms = terms_of(pool);
    const usec_t deadline = clock_steady() + terms.timeout;

    while (pool->taken >= terms.size) {
        const usec_t until = terms.is_patient ? deadline : MIN(deadline, pool->progress_at + STALL);

        if (clock_steady() >= until || breaker_is_open(&breaker)) {
            return false;
        }
        service_wait_until(&pool->freed, &pool->lock, until);
    }
    return true;
}

static connection_t *reuse_or_add(pool_t *pool, const address_t *replica)
{
    for (connection_t **link = &pool->idle; *link != nullptr; link = &(*link)->next) {
        connection_t *idle = *link;

        if (idle->replica == replica) {
            *link = idle->next;
            return idle;
        }
    }

    connection_t *added = heap_zeroed(1, sizeof(*added));

    *added = (connection_t){
        .sibling = pool->all, .pool = pool, .replica = replica, .number = connections_made++};
    pool->all = added;
    return added;
}

static connection_t *reserve(pool_t *pool, const address_t *replica)
{
    connection_t *connection = nullptr;

    pthread_mutex_lock(&pool->lock);
    if (wait_for_turn(pool)) {
        connection = reuse_or_add(pool, replica);
        pool->taken++;
        pool->progress_at = clock_steady();
    }
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

static void replace_driver(connection_t *connection, driver_t *driver, const address_t *address)
{
    driver_t *old = connection->driver;

    pthread_mutex_lock(&connection->pool->lock);
    connection->driver = driver;
    connection->address = address;
    pthread_mutex_unlock(&connection->pool->lock);
    driver_drop(&old);
}

void pool_hang_up(connection_t *connection)
{
    replace_driver(connection, nullptr, nullptr);
}

static const address_t *destination(task_t *task, const connection_t *connection)
{
    return connection->replica != nullptr ? connection->replica : primary_find(task);
}

static bool is_usable(const connection_t *connection, const address_t *address)
{
    const usec_t idle_for = clock_steady() - connection->used_at;

    return connection->driver != nullptr && connection->address == address &&
           (idle_for <= FRESH ||
            (idle_for <= DRIVER_IDLE_LIMIT * 3 / 4 && driver_is_open(connection->driver)));
}

static bool make_usable(task_t *task, connection_t *connection)
{
    const address_t *address = destination(task, connection);

    if (address == nullptr) {
        return false;
    }
    if (!is_usable(connection, address)) {
        const terms_t terms = terms_of(connection->pool);

        pool_hang_up(connection);
        replace_driver(connection, driver_connect(task, address, terms.login, terms.timeout),
                       address);
        connection->is_untried = true;
        connection->used_at = clock_steady();
    }
    return connection->driver != nullptr;
}

connection_t *pool_take_at(task_t *task, pool_set_t set, const address_t *replica)
{
    if (pool_is_available()) {
        crew_step_aside();
    }

    connection_t *connection =
        pool_is_available() ? reserve(pool_for(task, set), replica) : nullptr;

    if (connection == nullptr) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "MySQL is %s",
                         pool_is_available() ? "too busy" : "out of service");
        return nullptr;
    }
    if (!make_usable(task, connection)) {
        pool_give_back(connection);
        return nullptr;
    }
    return connection;
}

connection_t *pool_take(task_t *task)
{
    return pool_take_at(task, POOL_FOR_WORK, nullptr);
}

void pool_give_back(connection_t *connection)
{
    pool_t *pool = connection->pool;

    pthread_mutex_lock(&pool->lock);
    connection->next = pool->idle;
    pool->idle = connection;
    pool->taken--;
    pthread_mutex_unlock(&pool->lock);
    pthread_cond_signal(&pool->freed);
}

driver_status_t pool_run(task_t *task, connection_t *connection, str_t sql, driver_answer_t *answer)
{
    /* A transaction must not go on at a server that has stopped being the primary. */
    if (connection->driver != nullptr && destination(task, connection) != connection->address) {
        pool_hang_up(connection);
    }
    if (connection->driver == nullptr) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "the connection to MySQL was lost");
        return DRIVER_LOST;
    }

    const usec_t began = clock_steady();
    const driver_status_t status = driver_run(task, connection->driver, sql, answer);

    connection->used_at = clock_steady();
    connection->is_untried = false;
    task->mysql_time += connection->used_at - began;
    task->statements++;

    if (status == DRIVER_LOST) {
        pool_hang_up(connection);
    } else {
        connection->pool->progress_at = connection->used_at;
    }
    return status;
}

bool pool_is_at_replica(const connection_t *connection)
{
    return connection->replica != nullptr;
}

bool pool_is_untried(const connection_t *connection)
{
    return connection->is_untried;
}

uint32_t pool_number(const connection_t *connection)
{
    return connection->number;
}

bool pool_is_available(void)
{
    return !breaker_is_open(&breaker);
}

/* A null `address` stands for every server. */
static void interrupt(pool_t *pool, const address_t *address)
{
    pthread_mutex_lock(&pool->lock);
    for (const connection_t *each = pool->all; each != nullptr; each = each->sibling) {
        if (each->driver != nullptr && (address == nullptr || each->address == address)) {
            driver_interrupt(each->driver);
        }
    }
    pthread_cond_broadcast(&pool->freed);
    pthread_mutex_unlock(&pool->lock);
}

void pool_interrupt_at(const address_t *address)
{
    for (pool_t *pool = pools; pool < pools + ANALYTICS; pool++) {
        interrupt(pool, address);
    }
}

/* Frees the threads that wait on a frozen server, so that they can serve the hot set. */
static void interrupt_impatient(void)
{
    for (pool_t *pool = pools; pool < pools + POOLS; pool++) {
        if (!terms_of(pool).is_patient) {
            interrupt(pool, nullptr);
        }
    }
}

/* Only the probe moves the breaker: one slow statement says nothing about the server. */
static bool probe(task_t *task, const void *, bool *)
{
    static const address_t *last_primary;
    const usec_t began = clock_steady();
    const address_t *primary = primary_probe(task);

    if (primary == nullptr) {
        breaker_failed(&breaker, began, task->problem.detail);
        interrupt_impatient();
        return true;
    }

    /* Background work would otherwise wait out its whole timeout on a server that was replaced. */
    if (last_primary != nullptr && last_primary != primary) {
        pool_interrupt_at(last_primary);
    }
    last_primary = primary;
    breaker_succeeded(&breaker);
    return true;
}

void pool_watch(void)
{
    primary_watch();
    service_add_duty(&(duty_t){.name = "mysql_probe", .interval = PROBE_INTERVAL, .step = probe});
}

void pool_close(void)
{
    primary_close();
    for (pool_t *pool = pools; pool < pools + POOLS; pool++) {
        pthread_mutex_lock(&pool->lock);
        for (connection_t *idle = pool->idle; idle != nullptr; idle = idle->next) {
            driver_drop(&idle->driver);
        }
        pthread_mutex_unlock(&pool->lock);
    }
}
