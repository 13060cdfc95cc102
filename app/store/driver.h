/* One connection to the database. This is the only module that knows the MySQL client library. */
#pragma once

#include "store/settings.h"

typedef struct driver driver_t;

typedef enum {
    DRIVER_OK,
    DRIVER_DUPLICATE, /* a unique key refused a row */
    DRIVER_APPLIED,   /* a schema change finds itself already made */
    DRIVER_NO_TABLE,  /* the migrations have not made it yet */
    DRIVER_RETRY,     /* running the whole transaction again may well succeed */
    DRIVER_LOST,      /* the connection is gone, and the statement's outcome is unknown */
    DRIVER_FAILED,    /* the statement is wrong, or the server cannot carry it out */
} driver_status_t;

/* The cells live until the callback returns. SQL NULL is a cell whose `ptr` is NULL. */
typedef void driver_row_fn(void *arg, const str_t *cells, size_t columns);

/* What to do with the answer to a run of statements. */
typedef struct {
    driver_row_fn *on_row; /* or null */
    void *arg;
    size_t unheard;   /* leading statements whose rows are dropped */
    uint64_t changed; /* set to the rows that the last statement changed */
    bool has_rows;    /* set once `on_row` has been called */
    size_t completed; /* set to the number of statements that succeeded */
} driver_answer_t;

/* Call once, before any thread. */
void driver_init(void);

/* `timeout` bounds every later wait too. Null on failure. */
driver_t *driver_connect(task_t *task, const address_t *address, const login_t *login,
                         usec_t timeout);

void driver_close(driver_t *driver);

/* For a kept connection, which is null while there is none: closes it, or makes sure of it. */
void driver_drop(driver_t **driver);
[[nodiscard]] bool driver_keep(task_t *task, driver_t **driver, const address_t *address,
                               const login_t *login, usec_t timeout);

/* False if the server has hung up on an idle connection. It costs no round trip. */
bool driver_is_open(driver_t *driver);

/* Makes the statement that another thread is running fail at once. It must not be closing. */
void driver_interrupt(driver_t *driver);

/* Runs statements, separated by `;`, in one round trip. The first failure ends them. */
driver_status_t driver_run(task_t *task, driver_t *driver, str_t sql, driver_answer_t *answer);

/* The server hangs up after this long, which frees the locks of a process that is frozen. */
constexpr usec_t DRIVER_IDLE_LIMIT = 20 * SECOND;
