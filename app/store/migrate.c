#include "store/migrate.h"

#include <inttypes.h>

#include "base/embedded.h"
#include "store/db.h"
#include "store/primary.h"

/* An index on a large table can take this long, and a second host waits as long for the first. */
constexpr usec_t PATIENCE = HOUR;

/* The lock belongs to a connection, so migrations use one of their own. */
typedef struct {
    task_t *task;
    driver_t *driver;
} migrator_t;

static bool ask(const migrator_t *migrator, uint64_t *number, query_t query)
{
    sql_t sql = sql_new(&migrator->task->arena);
    driver_answer_t answer = {.on_row = number != nullptr ? db_keep_number : nullptr,
                              .arg = number};

    sql_add(&sql, query);
    return driver_run(migrator->task, migrator->driver, buf_str(&sql.text), &answer) == DRIVER_OK;
}

/* A statement ends with a `;` at the end of a line. Empty when the script has no more. */
static str_t next_statement(str_t *script)
{
    const char *end = memmem(script->ptr, script->len, ";\n", 2);

    if (end == nullptr) {
        return STR("");
    }

    const str_t statement = {script->ptr, (size_t)(end - script->ptr)};

    *script = (str_t){end + 2, script->len - statement.len - 2};
    return statement;
}

static bool record(const migrator_t *migrator, uint64_t version, uint64_t begun, uint64_t done)
{
    return ask(migrator, nullptr,
               SQL("REPLACE INTO migrations (version, begun, done) VALUES (?, ?, ?)", version,
                   begun, done));
}

/*
 * Schema changes commit by themselves, so a crash can fall between a statement and the record of
 * it. That one statement runs again, and "already there" then counts as success. Statements that
 * change data must be safe to repeat.
 */
static bool run_statement(const migrator_t *migrator, uint64_t version, uint64_t number,
                          str_t statement, bool resumed)
{
    task_t *task = migrator->task;

    if (!record(migrator, version, number, number - 1)) {
        return false;
    }

    const driver_status_t status =
        driver_run(task, migrator->driver, statement, &(driver_answer_t){});

    if (status == DRIVER_OK || (resumed && status == DRIVER_APPLIED)) {
        task->problem.kind = PROBLEM_NONE;
        return true;
    }

    /* A statement that was refused has not begun: a table of that name is somebody else's. */
    const problem_t cause = task->problem;

    if (status != DRIVER_LOST && !resumed) {
        record(migrator, version, number - 1, number - 1);
    }
    return FAIL(task, cause.kind, "migration %" PRIu64 ", statement %" PRIu64 ": %s", version,
                number, cause.detail);
}

static bool apply(const migrator_t *migrator, uint64_t version, str_t script, size_t *applied)
{
    uint64_t begun = 0;
    uint64_t done = 0;
    uint64_t number = 0;

    if (!ask(migrator, &begun, SQL("SELECT begun FROM migrations WHERE version = ?", version)) ||
        !ask(migrator, &done, SQL("SELECT done FROM migrations WHERE version = ?", version))) {
        return false;
    }

    for (str_t statement; (statement = next_statement(&script)).len > 0;) {
        number++;
        if (number > done &&
            !run_statement(migrator, version, number, statement, number == begun)) {
            return false;
        }
    }

    *applied += number > done;
    return number <= done || record(migrator, version, number, number);
}

/* sql/0001_name.sql is version 1. Any other file gives 0. */
static uint64_t version_of(const embedded_file_t *file)
{
    str_t path = str_from(file->path);

    return str_take_prefix(&path, "sql/") ? cell_u64(str_cut(&path, '_')) : 0;
}

uint64_t migrate_latest(void)
{
    uint64_t latest = 0;

    for (const embedded_file_t *file = embedded_files; file->path != nullptr; file++) {
        latest = MAX(latest, version_of(file));
    }
    return latest;
}

static bool refuse_newer_database(const migrator_t *migrator)
{
    const uint64_t known = migrate_latest();
    uint64_t found = 0;

    return ask(migrator, &found, SQL("SELECT MAX(version) FROM migrations")) &&
           (found <= known ||
            FAIL(migrator->task, PROBLEM_CONFLICT,
                 "the database is at version %" PRIu64 ", and this release knows only %" PRIu64,
                 found, known));
}

/* A lock's name is the whole server's, and has at most 64 characters. */
static bool take_lock(const migrator_t *migrator)
{
    uint64_t locked = 0;

    return ask(migrator, &locked,
               SQL("SELECT GET_LOCK(LEFT(CONCAT('belfry ', DATABASE()), 64), ?)",
                   PATIENCE / SECOND - 1)) &&
           (locked == 1 ||
            FAIL(migrator->task, PROBLEM_UNAVAILABLE, "another host is still migrating"));
}

static bool apply_all(const migrator_t *migrator, size_t *applied)
{
    bool ok = take_lock(migrator) &&
              ask(migrator, nullptr,
                  SQL("CREATE TABLE IF NOT EXISTS migrations (version INT NOT NULL PRIMARY KEY, "
                      "begun INT NOT NULL, done INT NOT NULL) ENGINE = InnoDB")) &&
              refuse_newer_database(migrator);

    for (const embedded_file_t *file = embedded_files; ok && file->path != nullptr; file++) {
        ok = version_of(file) == 0 || apply(migrator, version_of(file), file->contents, applied);
    }
    return ok;
}

bool migrate_run(task_t *task, size_t *applied)
{
    const address_t *primary = primary_find(task);
    const migrator_t migrator = {
        task, primary != nullptr ? driver_connect(task, primary, &store_settings.login, PATIENCE)
                                 : nullptr};

    *applied = 0;
    if (migrator.driver == nullptr) {
        return false;
    }

    const bool ok = apply_all(&migrator, applied);

    driver_close(migrator.driver);
    return ok;
}

static uint64_t count_statements(str_t script)
{
    uint64_t count = 0;

    while (next_statement(&script).len > 0) {
        count++;
    }
    return count;
}

static bool require_done(task_t *task, uint64_t version, str_t script)
{
    uint64_t done = 0;

    return db_select_number(task, &done,
                            SQL("SELECT done FROM migrations WHERE version = ?", version)) &&
           (done >= count_statements(script) ||
            FAIL(task, PROBLEM_CONFLICT,
                 "the database lacks migration %" PRIu64 " of this release: run `belfry migrate`",
                 version));
}

bool migrate_require_done(task_t *task)
{
    bool ok = true;

    for (const embedded_file_t *file = embedded_files; ok && file->path != nullptr; file++) {
        ok = version_of(file) == 0 || require_done(task, version_of(file), file->contents);
    }
    return ok;
}
