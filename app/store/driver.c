#include "store/driver.h"

#include <errmsg.h>
#include <fcntl.h>
#include <inttypes.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "config.h"

constexpr int PATIENT_CONNECT_SECONDS = 5;
constexpr int MAX_COLUMNS = 64;

/* TiDB's own numbers, which the client headers do not have. */
enum {
    TIDB_CANNOT_RETRY_LOCKED_READ = 8002,
    TIDB_STALE_WRITE = 8005,
    TIDB_RETRYABLE_COMMIT = 8022,
    TIDB_SCHEMA_CHANGED = 8028,
    TIDB_WRITE_CONFLICT = 9007,
    TIDB_PD_TIMEOUT = 9001,
    TIDB_TIKV_TIMEOUT = 9002,
    TIDB_TIKV_BUSY = 9003,
    TIDB_REGION_UNAVAILABLE = 9005,
    MARIADB_CONNECTION_KILLED = 1927,
};

struct driver {
    MYSQL *handle;
    int socket; /* a duplicate, because the library closes its own on an error, in any thread */
};

void driver_init(void)
{
    const int error = mysql_library_init(0, nullptr, nullptr);

    ENSURE(error == 0);
}

static driver_status_t classify(unsigned error)
{
    switch (error) {
    case ER_DUP_ENTRY:
        return DRIVER_DUPLICATE;
    case ER_TABLE_EXISTS_ERROR:
    case ER_DUP_FIELDNAME:
    case ER_DUP_KEYNAME:
    case ER_CANT_DROP_FIELD_OR_KEY:
        return DRIVER_APPLIED;
    case ER_NO_SUCH_TABLE:
        return DRIVER_NO_TABLE;
    case ER_LOCK_DEADLOCK:
    case ER_LOCK_WAIT_TIMEOUT:
    case TIDB_CANNOT_RETRY_LOCKED_READ:
    case TIDB_STALE_WRITE:
    case TIDB_RETRYABLE_COMMIT:
    case TIDB_SCHEMA_CHANGED:
    case TIDB_WRITE_CONFLICT:
        return DRIVER_RETRY;
    case ER_SERVER_SHUTDOWN:
    case ER_QUERY_INTERRUPTED:
    case ER_UNKNOWN_COM_ERROR:         /* a Galera node that is cut off */
    case ER_OPTION_PREVENTS_STATEMENT: /* a primary that has been made read-only */
    case ER_READ_ONLY_MODE:
    case MARIADB_CONNECTION_KILLED:
    case TIDB_PD_TIMEOUT:
    case TIDB_TIKV_TIMEOUT:
    case TIDB_TIKV_BUSY:
    case TIDB_REGION_UNAVAILABLE:
        return DRIVER_LOST;
    default:
        return error >= CR_MIN_ERROR && error <= CR_MAX_ERROR ? DRIVER_LOST : DRIVER_FAILED;
    }
}

static driver_status_t report(task_t *task, MYSQL *handle)
{
    const unsigned error = mysql_errno(handle);
    const driver_status_t status = classify(error);

    /* These two messages quote the statement's values, which may be tokens. */
    if (status == DRIVER_DUPLICATE) {
        task_set_problem(task, PROBLEM_TAKEN, nullptr, "that value is already in use");
    } else if (error == ER_PARSE_ERROR) {
        task_set_problem(task, PROBLEM_INTERNAL, nullptr, "MySQL cannot parse a statement");
    } else {
        const bool passing = status == DRIVER_RETRY || status == DRIVER_LOST;

        task_set_problem(task, passing ? PROBLEM_UNAVAILABLE : PROBLEM_INTERNAL, nullptr,
                         "MySQL: %s (%u)", mysql_error(handle), error);
    }
    return status;
}

/* Anything less than verifying the name lets the client fall back to plain text. */
static void require_tls(MYSQL *handle)
{
    mysql_options(handle, MYSQL_OPT_SSL_CA, store_settings.ca_file);
#if HAVE_DECL_MYSQL_OPT_SSL_MODE
    mysql_options(handle, MYSQL_OPT_SSL_MODE, &(unsigned){SSL_MODE_VERIFY_IDENTITY});
#else
    mysql_options(handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &(bool){true});
#endif
}

static void add_login_commands(task_t *task, MYSQL *handle, const login_t *login)
{
    if (login->follower_read) {
        mysql_options(handle, MYSQL_INIT_COMMAND,
                      "SET autocommit = 1 /*T! , tidb_replica_read = 'follower' */");
    }
    if (login->resource_group != nullptr) {
        mysql_options(
            handle, MYSQL_INIT_COMMAND,
            str_printf(&task->arena, "SET RESOURCE GROUP `%s`", login->resource_group).ptr);
    }
    if (login->init_sql != nullptr) {
        mysql_options(handle, MYSQL_INIT_COMMAND, login->init_sql);
    }
}

static void set_options(task_t *task, MYSQL *handle, const address_t *address, usec_t timeout)
{
    const unsigned seconds = (unsigned)(timeout / SECOND);
    const unsigned protocol =
        address->socket != nullptr ? MYSQL_PROTOCOL_SOCKET : MYSQL_PROTOCOL_TCP;

    /*
     * A lock wait ends on the server before the client gives up, so the connection survives it.
     * MariaDB would turn a long IN list into a subquery, and then scan where it could probe.
     */
    const str_t session =
        str_printf(&task->arena,
                   "SET sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1, "
                   "innodb_lock_wait_timeout = %u, wait_timeout = %" PRId64
                   "/*M!100318 , in_predicate_conversion_threshold = 0 */",
                   MIN(MAX(seconds * 4 / 5, 1), 10), DRIVER_IDLE_LIMIT / SECOND);

    mysql_options(handle, MYSQL_OPT_PROTOCOL, &protocol);
    mysql_options(handle, MYSQL_OPT_CONNECT_TIMEOUT,
                  &(unsigned){task->work == WORK_BULK ? MIN(seconds, PATIENT_CONNECT_SECONDS) : 1});
    mysql_options(handle, MYSQL_OPT_READ_TIMEOUT, &seconds);
    mysql_options(handle, MYSQL_OPT_WRITE_TIMEOUT, &seconds);
    mysql_options(handle, MYSQL_OPT_LOCAL_INFILE, &(unsigned){});
    mysql_options(handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
    mysql_options(handle, MYSQL_INIT_COMMAND, session.ptr);
    mysql_options(handle, MYSQL_INIT_COMMAND,
                  "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");
    if (store_settings.ca_file != nullptr) {
        require_tls(handle);
    }
#if HAVE_DECL_MYSQL_OPT_SSL_MODE
    /* Without TLS, MySQL's passwords travel under its RSA key. Connector/C asks for it unbidden. */
    mysql_options(handle, MYSQL_OPT_GET_SERVER_PUBLIC_KEY, &(bool){true});
#endif
}

driver_t *driver_connect(task_t *task, const address_t *address, const login_t *login,
                         usec_t timeout)
{
    driver_t *driver = heap_zeroed(1, sizeof(*driver));

    *driver = (driver_t){.handle = mysql_init(nullptr), .socket = -1};
    ENSURE(driver->handle != nullptr);
    set_options(task, driver->handle, address, timeout);
    add_login_commands(task, driver->handle, login);

    if (mysql_real_connect(driver->handle, address->socket != nullptr ? "localhost" : address->host,
                           login->user, login->password, store_settings.database, address->port,
                           address->socket, CLIENT_MULTI_STATEMENTS) == nullptr) {
        task_set_problem(task, PROBLEM_UNAVAILABLE, nullptr, "cannot connect to MySQL: %s",
                         mysql_error(driver->handle));
        driver_close(driver);
        return nullptr;
    }

#if HAVE_DECL_MYSQL_OPT_SSL_MODE
    driver->socket = fcntl(driver->handle->net.fd, F_DUPFD_CLOEXEC, 0);
#else
    driver->socket = fcntl(mysql_get_socket(driver->handle), F_DUPFD_CLOEXEC, 0);
#endif
    return driver;
}

void driver_close(driver_t *driver)
{
    mysql_close(driver->handle);
    if (driver->socket >= 0) {
        close(driver->socket);
    }
    free(driver);
}

void driver_drop(driver_t **driver)
{
    if (*driver != nullptr) {
        driver_close(*driver);
        *driver = nullptr;
    }
}

bool driver_keep(task_t *task, driver_t **driver, const address_t *address, const login_t *login,
                 usec_t timeout)
{
    if (*driver == nullptr || !driver_is_open(*driver)) {
        driver_drop(driver);
        *driver = driver_connect(task, address, login, timeout);
    }
    return *driver != nullptr;
}

bool driver_is_open(driver_t *driver)
{
    return poll(&(struct pollfd){.fd = driver->socket, .events = POLLIN}, 1, 0) == 0;
}

void driver_interrupt(driver_t *driver)
{
    shutdown(driver->socket, SHUT_RDWR);
}

static bool read_rows(MYSQL *handle, driver_answer_t *answer)
{
    MYSQL_RES *result = mysql_use_result(handle);
    const size_t columns = mysql_field_count(handle);
    str_t cells[MAX_COLUMNS];

    if (result == nullptr) {
        return false;
    }

    ENSURE(columns <= MAX_COLUMNS);
    for (MYSQL_ROW row; (row = mysql_fetch_row(result)) != nullptr;) {
        const unsigned long *lengths = mysql_fetch_lengths(result);

        for (size_t i = 0; i < columns; i++) {
            cells[i] = (str_t){row[i], row[i] != nullptr ? lengths[i] : 0};
        }
        if (answer->on_row != nullptr && answer->completed >= answer->unheard) {
            answer->on_row(answer->arg, cells, columns);
            answer->has_rows = true;
        }
    }

    mysql_free_result(result);
    return mysql_errno(handle) == 0;
}

driver_status_t driver_run(task_t *task, driver_t *driver, str_t sql, driver_answer_t *answer)
{
    MYSQL *handle = driver->handle;
    int next = mysql_real_query(handle, sql.ptr, sql.len) == 0 ? 0 : 1;

    /* As mysql_next_result() has it: 0 for another result, -1 for the end, above 0 for an error. */
    for (answer->completed = 0; next == 0; next = mysql_next_result(handle)) {
        if (mysql_field_count(handle) == 0) {
            answer->changed = mysql_affected_rows(handle);
        } else if (!read_rows(handle, answer)) {
            return report(task, handle);
        }
        answer->completed++;
    }
    return next < 0 ? DRIVER_OK : report(task, handle);
}
