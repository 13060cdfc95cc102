#include "store/pool.h"

#include "base/breaker.h"
#include "base/crew.h"
#include "base/service.h"
#include "store/settings.h"

#define PROBE_INTERVAL (200 * MILLISECOND)
#define PROBE_TIMEOUT (1 * SECOND)
#define CONTROL_TIMEOUT (2 * SECOND)

/* With no statement finished for this long, a request does not queue for a connection. */
#define STALL (1 * SECOND)

/* A connection that was used this recently is not checked before use. */
#define FRESH (10 * MILLISECOND)

enum {
    CONTROL_CONNECTIONS = 3,
    BULK_CONNECTIONS = 32,
};

typedef struct {
    pthread_mutex_t lock; /* guards the lists, `taken`, and changes of a `driver` */
    pthread_cond_t freed;
    connection_t *idle; /* the latest used first */
    connection_t *all;
    size_t taken;
    _Atomic usec_t progress_at;
} pool_t;

struct connection {
    connection_t *next; /* of the idle ones */
    connection_t *sibling;
    pool_t *pool;
    driver_t *driver; /* NULL when not connected */
    usec_t used_at;
    uint32_t number;
};

static pool_t pools[WORK_KINDS] = {
    [WORK_ONLINE] = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER},
    [WORK_CONTROL] = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER},
    [WORK_BULK] = {.lock = PTHREAD_MUTEX_INITIALIZER, .freed = PTHREAD_COND_INITIALIZER},
};

static breaker_t breaker = {.name = "mysql"};
static driver_t *probe_driver; /* the probing duty's own */
static _Atomic uint32_t connections_made;

static size_t size_for(work_t work)
{
    return work == WORK_ONLINE    ? (size_t)store_settings.connections
           : work == WORK_CONTROL ? CONTROL_CONNECTIONS
                                  : BULK_CONNECTIONS;
}

static usec_t timeout_for(work_t work)
{
    return work == WORK_ONLINE    ? store_settings.timeout
           : work == WORK_CONTROL ? CONTROL_TIMEOUT
                                  : store_settings.bulk_timeout;
}

/* Called with the pool's lock held. */
static bool wait_for_turn(pool_t *pool, work_t work)
{
    const usec_t deadline = clock_steady() + timeout_for(work);

    while (pool->taken >= size_for(work)) {
        const usec_t until =
            work == WORK_BULK ? deadline : MIN(deadline, pool->progress_at + STALL);

        if (clock_steady() >= until || breaker_is_open(&breaker)) {
            return false;
        }
        service_wait_until(&pool->freed, &pool->lock, until);
    }
    return true;
}

static connection_t *reserve(pool_t *pool, work_t work)
{
    connection_t *connection = NULL;

    pthread_mutex_lock(&pool->lock);
    if (wait_for_turn(pool, work)) {
        if (pool->idle == NULL) {
            pool->idle = heap_zeroed(1, sizeof(*connection));
            *pool->idle =
                (connection_t){.sibling = pool->all, .pool = pool, .number = connections_made++};
            pool->all = pool->idle;
        }
        connection = pool->idle;
        pool->idle = connection->next;
        pool->taken++;
        pool->progress_at = clock_steady();
    }
    pthread_mutex_unlock(&pool->lock);
    return connection;
}

static void disconnect(driver_t **driver)
{
    if (*driver != NULL) {
        driver_close(*driver);
        *driver = NULL;
    }
}

static void replace_driver(connection_t *connection, driver_t *driver)
{
    driver_t *old = connection->driver;

    pthread_mutex_lock(&connection->pool->lock);
    connection->driver = driver;
    pthread_mutex_unlock(&connection->pool->lock);
    disconnect(&old);
}

static bool make_usable(task_t *task, connection_t *connection)
{
    const usec_t idle_for = clock_steady() - connection->used_at;

    if (connection->driver != NULL && idle_for > FRESH &&
        (idle_for > DRIVER_IDLE_LIMIT * 3 / 4 || !driver_is_open(connection->driver))) {
        replace_driver(connection, NULL);
    }
    if (connection->driver == NULL) {
        replace_driver(connection, driver_connect(task, timeout_for(task->work)));
        connection->used_at = clock_steady();
    }
    return connection->driver != NULL;
}

connection_t *pool_take(task_t *task)
{
    if (pool_is_available()) {
        crew_step_aside();
    }

    connection_t *connection = pool_is_available() ? reserve(&pools[task->work], task->work) : NULL;

    if (connection == NULL) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, NULL, "MySQL is %s",
                         pool_is_available() ? "too busy" : "out of service");
        return NULL;
    }
    if (!make_usable(task, connection)) {
        pool_give_back(connection);
        return NULL;
    }
    return connection;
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
    if (connection->driver == NULL) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, NULL, "the connection to MySQL was lost");
        return DRIVER_LOST;
    }

    const usec_t began = clock_steady();
    const driver_status_t status = driver_run(task, connection->driver, sql, answer);

    connection->used_at = clock_steady();
    task->mysql_time += connection->used_at - began;
    task->statements++;

    if (status == DRIVER_LOST) {
        replace_driver(connection, NULL);
    } else {
        connection->pool->progress_at = connection->used_at;
    }
    return status;
}

uint32_t pool_number(const connection_t *connection)
{
    return connection->number;
}

bool pool_is_available(void)
{
    return !breaker_is_open(&breaker);
}

static bool ping(task_t *task)
{
    if (probe_driver != NULL && !driver_is_open(probe_driver)) {
        disconnect(&probe_driver);
    }
    if (probe_driver == NULL) {
        probe_driver = driver_connect(task, PROBE_TIMEOUT);
    }
    return probe_driver != NULL &&
           driver_run(task, probe_driver, STR("DO 1"), &(driver_answer_t){0}) == DRIVER_OK;
}

/* Frees the threads that wait on a frozen server, so that they can serve the hot set. */
static void interrupt_all(pool_t *pool)
{
    pthread_mutex_lock(&pool->lock);
    for (const connection_t *each = pool->all; each != NULL; each = each->sibling) {
        if (each->driver != NULL) {
            driver_interrupt(each->driver);
        }
    }
    pthread_cond_broadcast(&pool->freed);
    pthread_mutex_unlock(&pool->lock);
}

/* Only the probe moves the breaker: one slow statement says nothing about the server. */
static bool probe(task_t *task, const void *arg UNUSED, bool *more UNUSED)
{
    const usec_t began = clock_steady();

    if (ping(task)) {
        breaker_succeeded(&breaker);
    } else {
        disconnect(&probe_driver);
        breaker_failed(&breaker, began, task->problem.detail);
        interrupt_all(&pools[WORK_ONLINE]);
        interrupt_all(&pools[WORK_CONTROL]);
    }
    return true;
}

void pool_watch(void)
{
    service_add_duty(&(duty_t){.name = "mysql_probe", .interval = PROBE_INTERVAL, .step = probe});
}

void pool_close(void)
{
    disconnect(&probe_driver);
    for (pool_t *pool = pools; pool < pools + WORK_KINDS; pool++) {
        pthread_mutex_lock(&pool->lock);
        for (connection_t *idle = pool->idle; idle != NULL; idle = idle->next) {
            disconnect(&idle->driver);
        }
        pthread_mutex_unlock(&pool->lock);
    }
}
